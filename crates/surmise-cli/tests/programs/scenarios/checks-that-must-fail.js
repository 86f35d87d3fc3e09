// On a path that only another caller took, a callee expects a shape that this argument cannot have. The check stays, and fails.
function depth(p, deep) { return deep ? p.z : 0; } // expect: check-elimination missed empty-intersection
function measure(box, deep) {
  "never inline";
  const x = box.p.x, p = box.p;
  return x + depth(p, deep);
}
let sum = 0;
for (let i = 0; i < 20000; i++) sum += depth({ z: 2 }, true) + measure({ p: { x: 1 } }, false);
console.log(sum, measure({ p: { x: 1 } }, true));
