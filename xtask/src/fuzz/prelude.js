var inA = k => k & 7, inB = k => 3, inO = k => new A(k, 2), inP = (k, o) => ({ x: 1, y: k });
var inU = k => [1, 2, 3, 4], inV = (k, u) => [0.5, 1.5, 2.5], inT = k => T, inS = k => "abc", C = a => a;
var K0 = { x: 4 }, buffer = new ArrayBuffer(32, { maxByteLength: 64 }), now, notes = "", isWatched;
function leaf(a, b) { return a + b; }
function thrower(a) { if (a > 4) throw a; return a; }
function caught(e) { return e instanceof Error ? e.name : e; }
function* count(a) { try { yield a; yield 1; } finally { G++; } }
function note(a) { "never inline"; if (isWatched) notes += show(a, 2) + ";"; }
function show(a, depth) {
  "never inline";
  if (typeof a === "function") return "function";
  if (typeof a === "string") return JSON.stringify(a.slice(0, 60));
  if (typeof a !== "object" || a === null) return Object.is(a, -0) ? "-0" : String(a);
  if (depth === 0) return "object";
  const keys = Object.keys(a);
  let text = Array.isArray(a) ? a.length + "{" : "{";
  for (let i = 0; i < keys.length && i < 12; i++) text += keys[i] + ":" + show(a[keys[i]], depth - 1) + " ";
  return text + "}";
}
function round(calls) {
  for (let k = 0; k < calls; k++) {
    const o = inO(k), p = inP(k, o), u = inU(k), v = inV(k, u);
    let result, t;
    now = { o, u };
    isWatched = k < 4 || k >= calls - 3;
    try { result = f0(inA(k), inB(k), o, p, u, v, t = inT(k), inS(k), C); } catch (e) { result = "threw " + show(caught(e), 1); }
    if (isWatched) console.log(k + " " + show(result, 2) + " " + show({ o, p, u, v, t, G, L, K }, 2) + " " + notes);
    notes = "";
  }
}
