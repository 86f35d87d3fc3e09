// Some allocations are too large to share a limit check.
function table(n) {
  "never inline";
  const head = { n };
  head.items = new Array(2000); // expect: allocation-folding missed not-in-young-space
  return head;
}
function rows(n) {
  "never inline";
  const row = () => [n, n, n, n, n, n, n, n, n, n, n, n, n, n]; // expect: allocation-folding missed group-too-large
  return [row(), row(), row(), row(), row()];
}
let sum = 0;
for (let i = 0; i < 20000; i++) sum += table(i).items.length + rows(i)[4][13];
console.log(sum);
