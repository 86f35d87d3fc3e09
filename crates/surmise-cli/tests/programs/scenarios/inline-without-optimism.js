// flags: --disable optimism
// With no optimism, calls that never ran are compiled, and no call is inlined behind a guard.
function idle() { return 1; }
function step(n) { return n + 1; }
function caller(f, g, n) {
  "never inline";
  if (n < 0) return idle(); // expect: inlining missed callee-never-ran
  if (n > 1e6) return g(); // expect: inlining missed unresolved-target
  return f(n); // expect: inlining missed optimism-disabled
}
let sum = 0;
for (let i = 0; i < 20000; i++) sum += caller(step, null, i);
console.log(sum);
