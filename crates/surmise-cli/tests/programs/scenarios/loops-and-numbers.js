// The passes that serve loops and arithmetic.
function total(box) { // expect: tiering info optimized
  "never inline";
  const items = box.items;
  let s = 0;
  for (let i = 0; i < items.length; i++) { // expect: range-analysis applied overflow-check-removed
    const item = items[i]; // expect: range-analysis applied bounds-check-removed
    s = (s + item) | 0; // expect: truncation applied truncated
  }
  return s + box.items.length; // expect: load-elimination applied reused
}
function scale(items, box) {
  "never inline";
  let s = 0;
  for (let i = 0; i < 2; i++) {
    for (let j = 0; j < items.length; j++) s += items[j];
    s += box.factor; // expect: hoisting applied hoisted
  }
  return s;
}
function norm(x, y) {
  "never inline";
  const point = { x, y }; // expect: escape-analysis applied allocation-removed
  return point.x * point.x + point.y * point.y;
}
let sum = 0;
for (let i = 0; i < 20000; i++) {
  const box = { items: [1, 2, 3, i], factor: 2 };
  sum += total(box) + scale(box.items, box) + norm(i & 7, 2);
}
console.log(sum);
