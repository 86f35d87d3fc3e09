// A literal that starts with a spread takes the shape of its source only where nobody could tell.
class Point { x = 1; #hidden = 2; static has(o) { return #hidden in o; } }
class Stamp extends function (o) { return o; } { #mark = 1; static has(o) { return #mark in o; } }
const tag = Symbol("tag"), wide = count => Object.fromEntries(Array.from({ length: count }, (_, i) => ["k" + i, i]));
const grown = count => { const o = { a: 0 }; for (let i = 0; i < count; i++) o["k" + i] = i; return o; };
const sources = [
  { a: 1, b: 2 }, { [tag]: 1, a: 2 }, {}, grown(3), grown(4), grown(5), grown(20), wide(70), { a: 1, 0: "zero" }, new Point(),
  new Stamp({ a: 1, b: 2 }), Object.freeze({ a: 1, b: 2 }), Object.seal({ a: 1 }), Object.preventExtensions({ a: 1 }),
  Object.defineProperty({ a: 1 }, "b", { value: 2 }), Object.defineProperty({ a: 1 }, "b", { value: 2, enumerable: true }),
  { get a() { return 7; } }, { __proto__: null, a: 1 }, { __proto__: { inherited: 1 }, a: 1 }, [1, 2], "ab", 7, null, undefined,
  new Proxy({ a: 1 }, {}), Object.assign(Object.create(Object.prototype), { a: 1 }), (o => (delete o.k3, o))(grown(4)),
  Object.assign(() => {}, { a: 1 }), (function () { return arguments; })(1),
];
const describe = o => [Object.getPrototypeOf(o) === Object.prototype, Object.isExtensible(o), Point.has(o), Stamp.has(o),
  Reflect.ownKeys(o).map(key => String(key) + JSON.stringify(Object.getOwnPropertyDescriptor(o, key)))].join();
const copy = (source, n) => ({ ...source, a: n, added: n, more: n });
const reference = (source, n) => Object.assign({}, source, { a: n, added: n, more: n });
let wrong = 0;
for (let round = 0; round < 40; round++) {
  for (const source of sources) {
    const before = describe(Object(source)), made = copy(source, round), expected = reference(source, round);
    made.k2 = expected.k2 = "changed";
    if (describe(made) !== describe(expected) || describe(Object(source)) !== before) wrong++;
  }
}
let state = { count: 0, name: "n" }, sum = 0;
for (let i = 0; i < 8000; i++) {
  const next = { ...state, count: state.count + 1 }, small = { only: i };
  small.first = next;
  small.second = i;
  sum += next.count - state.count + (i % 1000 ? small.first.count + small.second : Object.keys(small).length);
  state = next;
}
console.log(wrong, sum, JSON.stringify(state));
