// The first call of an async function runs its body in place, and can be inlined.
const log = [];
const note = text => log.push(text);
async function plain(n) { return n + 1; }
async function throws(n) { if (n % 3 === 0) throw new RangeError(`no ${n}`); return n; }
async function defaults(a, b = a.missing.deeper) { return b; }
async function thenable(n) { return { then(resolve) { note("then"); resolve(n); } }; }
async function looping(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) for (let j = 0; j < 2; j++) sum += j ? await i : 1;
  return sum;
}
async function unawaitable() {
  const promise = Promise.resolve();
  Object.defineProperty(promise, "constructor", { get() { throw "constructor"; } });
  for (let i = 0; i < 2; i++) try { await promise; } catch (error) { note(error); }
  try { return await Promise.reject("late"); } finally { await null; note("finally"); }
}
async function itself() { await null; return own; }
let own;

(async () => {
  let sum = 0, rejected = 0;
  for (let n = 0; n < 6000; n++) {
    sum += await plain(n) + await looping(n % 4);
    await throws(n > 3000 ? n : 1).catch(() => rejected++);
  }
  console.log(sum, rejected);
  console.log(await defaults({}).catch(error => error.name), await defaults({}, 2));
  const order = [thenable(1).then(() => note("thenable")), plain(1).then(() => note("plain")), looping(1).then(() => note("looping"))];
  await Promise.all([...order, unawaitable().catch(note)]);
  console.log(log.join());
  console.log(await (own = itself()).catch(error => error.name));
  const deep = async () => deep();
  console.log(await (async () => deep())().catch(error => error.name));
})();
