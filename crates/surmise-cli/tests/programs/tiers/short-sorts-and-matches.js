// Short sorts, sorts of text, matches of one character and `Array.from` with a length have shortcuts.
const show = value => console.log(JSON.stringify(value));
const sorted = (items, compare) => { try { items.sort(compare); } catch (e) { items.push(e); } return items; };
show(sorted([3, 1, 2, 1.5], (a, b) => a - b));
show(sorted([3, undefined, 1, , 2], (a, b) => a - b));
show(sorted([3, 1, 2], () => { throw "stop"; }));
show(sorted(["bb", "a", "cc", "d", "aa"], (a, b) => a.length - b.length));
{ const items = [3, 1, 2]; show(sorted(items, (a, b) => (items.length = 0, a - b))); }
try { Object.freeze([3, 1, 2]).sort((a, b) => a - b); } catch (e) { show(e.name); }
show(Array.prototype.sort.call({ 0: 2, 1: 1, 2: 0, length: 2 }, (a, b) => a - b));
const words = ["", "\0", "a", "a\0", "abcdefgh", "abcdefghi", "abcdefgha", "\xff", "b", 10, 9, "10"];
show([...words, ...words].sort());
show([...words, "abcd\u4e2d", "\u0100", "abcd\u0100"].sort());
const lines = /\n/g;
lines.lastIndex = 3;
show(["a\nb\nc".match(lines), lines.lastIndex, RegExp.leftContext, "abc".match(lines), "\n".repeat(3000).match(lines).length]);
show(["aba".match(/a/gy), "aAa".match(/a/gi), "a\u4e2da".match(/a/g)]);
const source = { length: 12 };
show(Array.from(source, function (item, i) { if (i === 3) source[7] = "late"; return item ?? i + this.step; }, { step: 0.5 }));
show(JSON.parse('[{"sixteen_letters_":1,"a":[2,{"a":"xy"}]},{"sixteen_letters-":2147483648,"ab":-0},{"sixteen_letters_x":"0123456789abcdef"}]'));
