// Built-ins that optimized code calls directly, first with what they serve and then with what they decline.
const weak = new WeakMap(), members = new WeakSet(), symbol = Symbol("key");
const toString = Object.prototype.toString, view = new DataView(new ArrayBuffer(8));
function* halves(collection) { for (const [key, value] of collection) yield key + value; }
const at = (array, i) => array[i];
function work(key, collection, little, holey) {
  weak.set(key, 1);
  members.add(key);
  view.setUint16(0, 258, little);
  const list = [1, null, true, "a", 2.5, -0];
  const item = at(holey, 1);
  return [
    weak.get(key), weak.has(collection), members.has(key), Object.keys(key), Object.getOwnPropertySymbols(key).length,
    toString.call(key), [...halves(collection)], [...collection.keys()], view.getUint8(0), view.getUint16(0, !little),
    list.splice(2, little ? 9 : -1, 7), list, item * 2, item,
  ].map(String).join("|");
}
const map = new Map([[1, 2], [3, 4]]), doubles = [0.5, 1.5, , 2.5];
let last;
for (let i = 0; i < 5000; i++) last = work({ a: 1, b: 2 }, map, i & 1, doubles);
console.log(last);
console.log(work(symbol, new Set([[5, 6]]), false, [0.5, , 1.5]));
console.log(work(Object.assign(function () {}, { [symbol]: 1, c: 1 }), [["x", "y"]], "yes", doubles));
console.log(work({ [Symbol.toStringTag]: "Tagged", 0: 1 }, map, 0, doubles));
try { work(1, map, true, doubles); } catch (error) { console.log(error.name); }

const length = view => view.byteLength;
for (let i = 0; i < 5000; i++) last = length(new DataView(new ArrayBuffer(i & 3)));
console.log(last, length(new DataView(new ArrayBuffer(0))), length(new DataView(new ArrayBuffer(2, { maxByteLength: 4 }))));

const cards = /[\u{1F0A1}\u{1F0B1}-\u{1F0B3}]{2,}/u;
for (let i = 0; i < 5000; i++) last = ["\u{1F0A2}\u{1F0A1}\u{1F0B3}\uD83C", "\u{1F4A1}\u{1F0A1}\uDCA1"].map(text => text.search(cards));
console.log(last.join(), ["", "b", "abc", "abcbb"].map(text => text.replace(/b/g, "--") + text.replace(/b|$/, "+")).join());

const address = "https://example.com/a/long/path", rows = Array.from({ length: 200 }, (_, i) => ({
  i, address: address + i % 3, odd: [-i, 0.5, undefined, "\n" + address, "\u0100", address + '"', 1e9][i % 7], list: [i, , "a", null, !i],
}));
const text = JSON.stringify(rows);
console.log(text.length, text === JSON.stringify(rows, (_, value) => value), text === JSON.stringify(JSON.parse(text)));
