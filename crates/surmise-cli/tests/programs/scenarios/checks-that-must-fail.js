// flags: --disable remove-never-executed-code
// On a path that never ran, a callee expects a shape that its argument cannot have. The check stays, and fails.
function depth(p) { return p.z; } // expect: check-elimination missed empty-intersection
function measure(box, deep) {
  "never inline";
  const x = box.p.x, p = box.p;
  return deep ? depth(p) : x;
}
let sum = 0;
for (let i = 0; i < 20000; i++) sum += depth({ z: 2 }) + measure({ p: { x: 1 } }, false);
console.log(sum, measure({ p: { x: 1 } }, true));
