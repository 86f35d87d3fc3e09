// `stack` is made when first read, can be written, and goes through `Error.prepareStackTrace`.
const head = (text) => console.log(String(text).split("\n")[0]);
const error = new Error("first");
console.log(Object.getOwnPropertyNames(error), Object.keys(Object.getOwnPropertyDescriptor(error, "stack")));
head(error.stack);
error.message = "second";
head(error.stack);
error.stack = 7;
head(error.stack);
head(delete error.stack && error.stack);

const holder = {};
Error.captureStackTrace(holder, function absent() {});
console.log(JSON.stringify(holder.stack), Object.keys(holder));
try { Error.captureStackTrace(Object.freeze({})); } catch (refusal) { head(refusal.name); }
const hostile = Object.defineProperty(new Error(), "name", { get() { throw "from the name"; } });
try { hostile.stack; } catch (thrown) { head(thrown); }
Error.stackTraceLimit = 0;
console.log(new RangeError("bare").stack);
Error.stackTraceLimit = 10;

class Shelf { add() { return new Item(); } }
function Item() { return [0].map(() => eval("new Error()"))[0]; }
Error.prepareStackTrace = (error, sites) => ({ nested: typeof new Error().stack, sites: sites.slice(0, 5) });
const { nested, sites } = new Shelf().add().stack;
Error.prepareStackTrace = undefined;
console.log(nested);
for (const site of sites) {
  const facts = ["getFunctionName", "getTypeName", "getMethodName", "getLineNumber", "isConstructor", "isEval", "isToplevel"];
  console.log(...facts.map((fact) => site[fact]()), site.getFileName()?.split("/").pop());
}
