// Each frame is named as in V8, and the same however often its function has run.
let armed = false;
const boom = () => { if (armed) throw new Error("x"); return 1; };
class A {
  constructor(f) { f?.(); }
  m() { boom(); }
  static s() { boom(); }
  get g() { return boom(); }
  #p() { boom(); }
  q() { this.#p(); }
  [Symbol.toPrimitive]() { return boom(); }
  arrow = () => boom();
}
class B extends A {}
class F { x = boom(); }
function P(f) { f?.(); }
P.prototype.m = function () { boom(); };
P.prototype.n = function named() { boom(); };
const ns = { a: {}, k() { boom(); } };
ns.a.b = function () { boom(); };
const made = new Function("f", "f()"), a = new A(), list = [1, 2, 3], bytes = new Uint8Array(1);
const calls = []; calls.push(
  () => a.m(), () => A.s(), () => a.g, () => a.q(), () => +a, () => a.arrow(), () => new B(boom), () => new F(),
  () => new P(boom), () => P(boom), () => new P(...[boom]), () => new P().m(), () => new P().n(), () => ns.k(), () => ns.a.b(),
  () => list.map(boom), () => list.forEach(() => list.reduce(boom, 0)), () => Array.from(list, boom), () => bytes.forEach(boom),
  () => JSON.parse(armed ? "{" : "1"), () => new Map(armed ? [1] : []), () => decodeURI(armed ? "%" : "a"), () => (1).toExponential(armed ? 999 : 1),
  () => boom.call(), () => Reflect.apply(boom, undefined, []), () => made(boom),
);
function attempt(call) { try { call(); } catch (error) { return error.stack; } }
const seen = calls.map(() => new Set());
for (let round = 0; round <= 600; round++) {
  armed = round % 200 === 0;
  for (let i = 0; i < calls.length; i++) seen[i].add(attempt(calls[i]));
}
for (const stacks of seen) {
  for (const stack of [...stacks].filter(Boolean)) {
    const frames = stack.split("\n    at ").slice(1).map((frame) => frame.replace(/[^ (]*names\.js:(\d+):\d+/, "$1"));
    console.log(frames.slice(0, frames.findIndex((frame) => frame.startsWith("attempt"))).join(" < "));
  }
}
