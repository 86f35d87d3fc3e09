var K0 = { x: 4 }, buffer = new ArrayBuffer(32, { maxByteLength: 64 }), now, notes = "", isWatched;
var inA, inB, inO, inP, inU, inV, inT, inS, inC, C = a => a, M = new Map([[1, 2], ["x", 0.5]]), D = new DataView(buffer);
// The interpreter has no WebAssembly. To a program, growing by nothing is much like a transfer, and neither uses fuel.
var pages, memory = () => (pages ??= typeof WebAssembly === "object" ? new WebAssembly.Memory({ __proto__: null, initial: 1 })
  : { buffer: new ArrayBuffer(65536), standIn: true });
function grow() { if (memory().standIn === true) pages.buffer = pages.buffer.transfer(); else pages.grow(0); }
var fixed = new ArrayBuffer(24), W = new DataView(fixed, 4), X = new DataView(new ArrayBuffer(24)), H = 0xcbf29ce484222325n;
function upTo(end) { let i = 0; return { [Symbol.iterator]() { return this; }, next: () => i < 3 ? { value: end + i++, done: false } : end === 5 ? 1 : { done: true }, return() { G++; return {}; } }; }
function gather(...all) { return all.length + ":" + all[0] + all[all.length - 1]; }
function leaf(a, b) { return a + b; }
function shallow() { return a => a; }
function thrower(a) { if (a > 4) throw a; return a; }
function caught(e) { "never optimize"; return !(e instanceof Error) ? e : e.message === "Maximum call stack size exceeded" ? "StackOverflow" : e.name; }
function* count(a) { try { yield a; yield 1; } finally { G++; } }
function* relay(n, a, c) { for (let i = 0; i < n; i++) a = (yield c(a)) ?? a; if (n === 2) yield* count(a); return n; }
function manyShapes(k, a) { "never optimize"; const o = k & 16 ? new A(a, 1) : { __proto__: A.prototype }; o["k" + (k & 15)] = a; return o; }
function note(a) { "never optimize"; if (isWatched) notes += show(a, 2) + ";"; }
function report(a) { "never optimize"; console.log(show(caught(a), 1)); }
function show(a, depth) {
  "never optimize";
  if (typeof a === "function") return "function";
  if (typeof a === "string") return JSON.stringify(a.slice(0, 60));
  if (typeof a !== "object" || a === null) return a === 0 && 1 / a < 0 ? "-0" : String(a);
  if (depth === 0) return "object";
  const keys = Object.keys(a);
  let text = Array.isArray(a) ? a.length + "{" : "{";
  for (let i = 0; i < keys.length && i < 12; i++) text += keys[i] + ":" + show(a[keys[i]], depth - 1) + " ";
  return text + "}";
}
function round(calls) {
  "never optimize";
  for (let k = 0; k < calls; k++) {
    let result, o, p, u, v, t;
    isWatched = k < 4 || k >= calls - 3;
    try {
      o = inO ? inO(k) : new A(k, 2), p = inP ? inP(k, o) : { x: 1, y: k };
      u = inU ? inU(k) : [1, 2, 3, 4], v = inV ? inV(k, u) : [0.5, 1.5, 2.5], t = inT ? inT(k) : T;
      now = { o, u };
      result = f0(inA ? inA(k) : k & 7, inB ? inB(k) : 3, o, p, u, v, t, inS ? inS(k) : "abc", inC ? inC(k) : C);
    } catch (e) { result = "threw " + show(caught(e), 1); }
    const state = k === 0 || k === calls - 1 ? show({ o, p, u, v, t, G, L, K, H }, 2) : "";
    if (isWatched) console.log(k + " " + show(result, 2) + " " + state + " " + notes);
    notes = "";
  }
}
