// Calls that stay calls for their size, their number, or the want of a target.
const statements = (count) => "x = (x * 3 + 1) & 1023;".repeat(count) + "return x;";
const huge = new Function("x", statements(200));
const [a, b, c, d, e, f, g, h] = Array.from({ length: 8 }, () => new Function("x", statements(35)));
const many = Array.from({ length: 16 }, (_, n) => new Function("x", `return x + ${n}`));
function large(x) { "never inline"; return huge(x); } // expect: inlining missed too-large
function greedy(x) { "never inline"; return a(b(c(d(e(f(g(h(x)))))))); } // expect: inlining missed over-budget
function spread(x) { "never inline"; return many[x & 15](x); } // expect: inlining missed too-many-targets
let sum = 0;
for (let i = 0; i < 20000; i++) sum += large(i) + greedy(i) + spread(i);
console.log(sum);
