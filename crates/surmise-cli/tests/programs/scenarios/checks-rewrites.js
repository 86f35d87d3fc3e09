// What is known of a shape removes, narrows or folds the tests that follow.
const flat = () => ({ x: 1, y: 2 }), deep = () => ({ x: 1, y: 2, z: 3 }), turned = () => ({ y: 2, x: 1 });
function opaque() { "never inline"; }
function again(p) {
  "never inline";
  const x = p.x;
  return x + p.y; // expect: check-elimination applied redundant
}
function grown(p) {
  "never inline";
  p.w = 1;
  return p.x; // expect: check-elimination applied removed
}
function acrossCall(p) {
  "never inline";
  const x = p.x;
  opaque();
  return x + p.y; // expect: check-elimination missed unknown-effects
}
// These have seen two shapes each. Only load elimination shows that their caller gives them an object that it has checked.
function sameLayout(p) { return p.x; } // expect: check-elimination applied narrowed
function byLayout(p) { return p.y; } // expect: check-elimination applied compare-true
function byOtherLayout(p) { return p.y; } // expect: check-elimination applied compare-false
function callers(box) {
  "never inline";
  return box.p.x + byLayout(box.p) + byOtherLayout(box.p);
}
function eitherOf(box, isFlat) {
  "never inline";
  const x = box.p.x;
  return isFlat ? x + sameLayout(box.p) : x;
}
function keys(o) {
  "never inline";
  let s = o.x;
  for (const key in o) s += o[key]; // expect: check-elimination applied shape-load-folded
  return s;
}
function halve(a) { return a[0] / 2; } // expect: check-elimination applied transition-removed
function halveTwice(box) {
  "never inline";
  return halve(box.a) + halve(box.a);
}
let sum = 0;
for (let i = 0; i < 20000; i++) {
  sum += byOtherLayout(turned()) + again(flat()) + grown(flat()) + acrossCall(flat()) + callers({ p: flat() }) + keys(deep()) + halveTwice({ a: JSON.parse(i & 1 ? "[1]" : "[1.5]") });
  sum += eitherOf({ p: i & 1 ? flat() : { x: 1, w: 2 } }, i & 1) + sameLayout(deep()) + byLayout(turned());
}
console.log(sum);
