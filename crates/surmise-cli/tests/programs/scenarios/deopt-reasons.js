// Each lost bet is reported where it was made, with its reason.
function field(o) { "never inline"; return o.x; } // expect: deopt info wrong-shape
function twice(n) { "never inline"; return n * 2; } // expect: deopt info wrong-type
function next(n) { "never inline"; return n + 1; } // expect: deopt info overflow
function gap(a, i) { "never inline"; return a[i] * 2; } // expect: deopt info hole
function item(a, i) { "never inline"; return a[i]; } // expect: deopt info out-of-bounds
function put(a) { "never inline"; return a[0] = 1; } // expect: deopt info shared-elements
const table = () => [5, 6, 7, 8];
const point = { x: 1 }, holey = [0.5, 1.5, , 3.5], packed = [1, 2];
let sum = 0;
for (let i = 0; i < 20000; i++) sum += field(point) + twice(i) + next(i) + gap(holey, i & 1) + item(packed, i & 1);
for (let i = 0; i < 20000; i++) put(packed);
table(), table(), put(table());
console.log(sum, field({ y: 2, x: 3 }), twice("4"), next(2147483647), gap(holey, 2), item(packed, 2));
