// `bind` of a known function is done in line. Short strings are compared in line, and forward to their atom once used as keys.
const show = (name, run) => {
  const results = new Set();
  for (let round = 0; round < 600; round++) {
    let result;
    for (let i = 0; i < 30; i++) result = run(round, i);
    results.add(String(result));
  }
  console.log(name, [...results].join(" "));
};
function add(a, b) { return this.base + a + b; }
let kept;
show("called", (round) => add.bind({ base: 1 }, round < 400 ? 2 : "two")(3));
show("kept", (round, i) => {
  if (round === 300) Object.defineProperty(add, "name", { value: "renamed" });
  if (round === 400) Object.defineProperty(add, "length", { value: 9 });
  if (round === 500) Object.setPrototypeOf(add, { __proto__: Function.prototype, mark: "marked" });
  kept = add.bind({ base: i }, { valueOf: () => 5 });
  return [kept.name, kept.length, kept.mark, kept(1)];
});
function Point(x, y) { this.sum = x + y; }
show("constructed", () => { const Bound = Point.bind(null, 1), point = new Bound(2); return [point.sum, point instanceof Bound]; });
show("rebuilt", (round) => { const bound = add.bind({ base: 1 }, 2), last = bound(round < 500 ? 3 : 0.5); return last + bound(0); });

const alphabet = "abcdefghijklmnopqrstuvwxyz", fresh = (text) => [...text].join("");
const texts = [0, 1, 2, 7, 8, 9, 16, 17].flatMap((length) => {
  const text = alphabet.slice(0, length);
  return [text, "x" + text.slice(1), text.slice(0, -1) + "é", ("名" + text).slice(1)].map(fresh);
});
const copies = texts.map(fresh), same = (a, b) => a === b;
show("equal", (round, i) => i < 29 || copies.map((a) => texts.findIndex((b) => same(a, b))).join(""));
show("keys", (round, i) => {
  if (i < 29) return [round];
  const counts = {};
  for (const list of [texts, copies, texts]) for (const text of list) counts[text] = (counts[text] ?? 0) + 1;
  return [Object.values(counts).join(""), texts.join("").length, texts[20].slice(3) + copies[24]];
});

const tag = (value) => Object.prototype.toString.call(value).slice(8, -1), values = [1, "s", true, null, undefined, {}, [], tag, /a/];
show("tags", (round, i) => {
  if (round === 300) Number.prototype[Symbol.toStringTag] = "Mine";
  if (round === 400) Object.defineProperty(Object.prototype, Symbol.toStringTag, { configurable: true, get() { "use strict"; return typeof this; } });
  return values.map(tag);
});
