// The callers that wait are found through `then`, combinators and async generators, with the place of their `await`.
const show = (error) => console.log(error.stack.split("\n    at ").filter((line) => line.startsWith("async ")).map((line) => line.replace(/[^ (]*\.js:/, "")).join(" < "));
async function fail() { await 0; throw new Error(); }
class Store { async load() { await 0;
  await fail(); } }
async function* rows() { await fail(); }
(async function main() {
  await new Store().load().then((value) => value).catch(show);
  await Promise.any([Promise.reject(), fail()]).catch((error) => show(error.errors[1]));
  await Promise.race([fail()]).catch(show);
  await Promise.resolve().then(() => null.x).catch(show);
  try { await rows().next(); } catch (error) { show(error); }
})();
