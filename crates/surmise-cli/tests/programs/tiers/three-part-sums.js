// A sum that ends in a literal is made in one step.
const wrap = (a, b) => a + b + " and a tail";
const tag = (name, value) => `<${name} kind="plain">${value}\u20ac</${name}>`;
function keepsFirstSum(a, b) { const first = a + b; const whole = first + " is kept as well"; return [first, whole].join("|"); }
function inTry(a, b) { let s = a; try { s = s + b + " inside a handler"; } catch (e) { s += e.name; } return s; }
function joins(a, b, both) { return (both ? a + b : a) + " after a choice"; }
const parts = ["", "x", "a part of twenty letters", "\u4e2d\u6587", "r".repeat(5000)];
let hash = 0, chain = "";
for (let i = 0; i < 3000; i++) {
  const a = parts[i % 5], b = parts[(i / 5 | 0) % 5];
  for (const s of [wrap(a, b), tag(a, i), keepsFirstSum(a, b), inTry(a, b), joins(a, b, i & 1)])
    hash = (hash * 31 + s.length + s.charCodeAt(i % s.length)) | 0;
  chain = i % 100 ? wrap(chain, parts[i % 4]) : "";
}
console.log(hash, chain.length, chain.slice(-70));
console.log(wrap("one", 2), wrap(1, 2), wrap({ valueOf: () => 3 }, 4), inTry("symbol: ", Symbol()), tag("b", null));
