// A field that has only held int32s, strings, cells or one shape is loaded without a test. Every way to store must widen it.
const firsts = {
  int: () => 7,
  string: () => "seven",
  shape: () => new Inner(7),
  cell: () => [7],
};
const others = [1.5, -0, 2 ** 31, 8, "text", null, undefined, true, 5n, Symbol.iterator, { length: 3, n: "other" }, [1, 2], () => 1];
const ways = {
  assign(holder, value) { holder.field = value; },
  construct(holder, value) { return new holder.constructor(value); },
  keyed(holder, value) { for (const key in holder) if (key === "field") holder[key] = value; },
  define(holder, value) { Object.defineProperty(holder, "field", { value }); },
  reflect(holder, value) { Reflect.set(holder, "field", value); },
  copy(holder, value) { for (let i = 0; i < 3; i++) Object.assign(holder, { field: value }); },
  create(holder, value) { return Object.assign(Object.create(Object.getPrototypeOf(holder)), { before: 0, field: value, after: 0 }); },
  readd(holder, value) { delete holder.after; delete holder.field; holder.field = value; holder.after = 0; },
  // The later fields move down, into shapes that were made for other values.
  shift(holder, value) {
    let shifted;
    for (let i = 0; i < 3; i++) {
      shifted = Object.create(Object.getPrototypeOf(holder));
      shifted.extra = 0, shifted.before = 0, shifted.field = value, shifted.after = 0;
      delete shifted.extra;
    }
    return shifted;
  },
  sealed(holder, value) { Object.seal(holder); holder.field = value; },
};
class Inner { constructor(n) { this.n = n; this.length = 1; } }

// Each case needs shapes and code of its own.
const makeCase = (tag) => new Function(`// ${tag}
  class Holder { constructor(field) { this.before = 0; this.field = field; this.after = 0; } }
  const read = (holder) => { const { field } = holder; return field == null ? field : typeof field === "number" ? field + 1 : field.n ?? field.length; };
  return { Holder, read };`)();
const plainly = (field) => (field == null ? field : typeof field === "number" ? field + 1 : field.n ?? field.length);

let checked = 0, next = 0;
for (const [type, first] of Object.entries(firsts)) {
  for (const [name, way] of Object.entries(ways)) {
    for (let pick = 0; pick < 2; pick++) {
      const { Holder, read } = makeCase(`${type} ${name} ${pick}`), other = others[next++ % others.length];
      const holders = Array.from({ length: 8 }, () => new Holder(first()));
      for (let i = 0; i < 1500; i++) read(holders[i & 7]);
      const changed = way(holders[0], other) ?? holders[0];
      if (Object.is(read(changed), plainly(other)) && Object.is(changed.field, other)) checked++;
      else console.log("wrong", type, name, String(other));
    }
  }
}
console.log(checked);

// The value keeps its place, but leaves its shape.
class Leaf { constructor() { this.a = 1; this.b = 2; } }
class Tree { constructor() { this.leaf = new Leaf(); } }
const tree = new Tree(), seen = new Set();
const sum = (change) => { const before = tree.leaf.b; change?.(); return before + tree.leaf.b; };
for (let i = 0; i < 9000; i++) seen.add(sum(i === 6000 ? () => { delete tree.leaf.a; delete tree.leaf.b; tree.leaf.c = "c"; } : null));
console.log([...seen].join());

// A compiled store meets a number that is no int32.
class Counter { #count = 0; add(step) { return (this.#count += step); } scale(by) { this.#count *= by; return this.#count; } }
const counter = new Counter();
for (let i = 0; i < 9000; i++) counter.add(i < 8000 ? 1 : 2 ** 30), counter.scale(1);
console.log(counter.add(0), counter.scale(-0));

// Two shapes have the field in one place, with different types.
class Whole { constructor() { this.value = 1; } }
class Named { constructor() { this.value = new Leaf(); } }
const total = (item, count) => { let all = 0; const { value } = item; for (let i = 0; i < count; i++) all += item instanceof Named ? item.value.b : value; return all; };
let all = 0;
for (let i = 0; i < 4000; i++) all += total(i & 1 ? new Whole() : new Named(), 5);
console.log(all);
