// flags: --max-heap 8MB
// The frame that hands itself to optimized code at its start must not keep its arguments for the rest of the call.
// Each copy of `consume` is warmed by one more call than the last, so that in one of them the long call tiers up.
function from(i) { let rest; return { job: new Array(2000).fill(i), rest: () => rest ??= from(i + 1) }; }
function step(stream) { return stream.rest(); }
let sum = 0;
for (let calls = 0; calls < 40; calls++) {
  const consume = new Function("step", `return (stream, count) => { while (count--) stream = step(stream); return stream; }; // ${calls}`)(step);
  for (let i = 0; i < calls; i++) consume(from(0), 0);
  sum += consume(from(0), 1500).job[0];
}
console.log(sum);
