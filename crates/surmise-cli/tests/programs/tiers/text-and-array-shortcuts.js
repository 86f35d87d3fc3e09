// Shortcuts for patterns, keys, short arrays and JSON must give what the general way does, when warm and when surprised.
function check(run, usual, ...surprises) {
  const attempt = input => {
    try { return JSON.stringify(run(...input()), (_, value) => value === undefined ? "undefined" : value); } catch (error) { return error.name; }
  };
  for (let i = 0; i < 1500; i++) run(...usual());
  console.log(run.name, [usual, ...surprises, usual].map(attempt).join(" "));
}
const at = (pattern, index) => Object.assign(pattern, { lastIndex: index });

check(function tokens(pattern, text) {
  const found = [];
  for (let match; found.length < 4 && (match = pattern.exec(text)); ) found.push(match[0], pattern.lastIndex);
  return [found, pattern.lastIndex, RegExp.lastMatch];
}, () => [/\w+|\s/y, "ab c"], () => [at(/\w+|\s/y, 2), "ab !"], () => [at(/b/y, 9), "b"], () => [at(/b/g, "1"), "bb"],
  () => [/(?<x>b)/g, "ab"], () => [Object.freeze(/b/y), "a"], () => [/^/y, ""], () => [at(/./uy, 1), "😀"]);

check(function counted(pattern, text) {
  return [pattern.test(text), pattern.lastIndex, pattern.test(text), pattern.lastIndex];
}, () => [/a/y, "ab"], () => [/a/g, "aba"], () => [/^b/, "ab"], () => [at(/a/y, { valueOf: () => 1 }), "ba"], () => [/1/y, 11]);

check(function literal(text) {
  const pattern = /^(a)|c/y;
  return [text.match(pattern), pattern.lastIndex, /a/.lastIndex, /a/ === /a/];
}, () => ["ab"], () => ["b"], () => ["c"], () => ["āa"]);

check(function suits(text) {
  return text.match(/([🂡-🂮]{2,4})|([🂱-🂾]{2})|(ā+)x|ā/u);
}, () => ["🂡🂱🂲"], () => ["🂡🂢🂣"], () => ["āāy"], () => ["\ud83c"], () => ["āx"]);

check(function points(text) {
  return [text.codePointAt(0), text.codePointAt(1), text.codePointAt(2)];
}, () => ["😀a"], () => ["\ud83da\ud83d"], () => ["\ud83d\ud83d\ude00"], () => [""]);

check(function kinds(a, b) {
  switch (typeof a) {
    case "number": return typeof a === typeof b;
    case "object": case "other": return "object";
    default: return typeof a;
  }
}, () => [1, 2.5], () => [1, "1"], () => [null], () => [check], () => [1n], () => []);

// Equal to atoms, but not those themselves.
const [size, other, index] = ["size", "other", "12"].map(name => ("_" + name).slice(1));
const dictionary = extra => Object.defineProperties((o => (delete o.gone, o))({ gone: 0, size: 1, other: 2 }), extra);
check(function keyed(object, key) {
  "use strict";
  for (const name of [size, other]) object[name] += 1;
  return [object[size], object[other], object[key], key in object];
}, () => [dictionary({}), size], () => [{ size: 1, other: 2, 12: 3 }, index], () => [dictionary({ other: { writable: false } }), size],
  () => [dictionary({ size: { get: () => 7, set() {} } }), "toString"]);

check(function searches(array, needle, start) {
  return [array.indexOf(needle, start), array.includes(needle, start)];
}, () => [["x", "size"], size], () => [[, 1]], () => [[NaN], NaN], () => [[1, 2, 1], 1, -1], () => [[0.5], 0.5], () => [["a", "a"], "a", "1"]);

check(function shifts(array) {
  return [array.shift(), array.length, array[0], array.at(-1), 0 in array];
}, () => [[1, 2, 3]], () => [[, , 1]], () => [[0.5, , ]], () => [[]], () => [Array.from({ length: 40 }, (_, i) => [i])], () => [Object.freeze([1])]);

check(function joins(array, separator) {
  return array.join(separator);
}, () => [["a", "bc"]], () => [["a", "ā"], ""], () => [["", ""], "ā"], () => [["a", , "b"]], () => [["a".repeat(17) + size, "b"], "--"]);

check(function parses(text) {
  return parseInt(text);
}, () => ["012"], () => ["9999999999"], () => ["0x1f"], () => ["12a"], () => [""]);

// Many objects of a few shapes, in a text of several parts.
const keys = ["a", 'q"', "ā", "k".repeat(29), "k".repeat(30)];
const rows = Array.from({ length: 2000 }, (_, i) => ({ skipped: undefined, [keys[i % 5]]: i - 5, text: i % 700 ? "t" : "ā" }));
const expected = rows.map((row, i) => `{${JSON.stringify(keys[i % 5])}:${i - 5},"text":"${row.text}"}`);
console.log(JSON.stringify(rows) === `[${expected}]`);
