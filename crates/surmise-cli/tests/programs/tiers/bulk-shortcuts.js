// Collections are spread in bulk, and a few calls of built-ins are compiled in place. Each has cases that it must leave out.
const show = value => console.log(JSON.stringify(value));
const attempt = run => { try { return run(); } catch (e) { return e.name; } };
const set = new Set([1, 2.5, "a"]), map = new Map([[1, "x"], [2, "y"], [3, "z"]]), begun = map.entries(), spent = set.values();
begun.next();
map.delete(2);
show([[0, ...set], [, ...set], [...set.entries()], [...begun], [...begun], Array.from(map.keys()), Array.from(spent), spent.next()]);
set.delete(1);
show([[...set], Array.from(set), Array.from(new Set([1, 2]).add(-0)), Array.from([1, , 3]), Array.from("a\u{1f600}")]);
const own = set.values();
own.next = () => ({ done: true });
show([...own]);

const sum = a => a.reduce((x, y) => x + y), backward = a => a.reduceRight((x, y) => x + "" + y);
const either = (...rest) => [1, 2, 3].reduce(...rest), add = (a, b) => a + b;
const push = (a, x, y) => a.push(x, y, x), boxed = x => Object(x), applied = (f, x) => Reflect.apply(add, f, [x, 1]);
let total = 0;
for (let i = 0; i < 4000; i++) {
  total += sum([i, 2, 3]) + backward([i, 2]).length + (i & 1 ? either(add) : either(add, 10)) + push([], i, 2) + applied(null, i);
  total += boxed(set) === set;
}
show([total, sum([7]), sum([, 1, , 2]), attempt(() => sum([])), attempt(() => sum([, ,])), backward([1, 2, ,]), attempt(() => backward([]))]);
const pushed = [1];
show([push(pushed, 2, 0.5), push(pushed, "s", 3), pushed, attempt(() => push(Object.freeze([]), 1, 2)), typeof boxed(1), boxed(null), applied(1, "s")]);

const marked = Object.assign([4], { [Symbol.isConcatSpreadable]: false });
show([[1].concat([2.5], ["a"], []), [1].concat([, 2]), [1].concat(marked), [1].concat(2, [[3]])]);
Array.prototype[Symbol.isConcatSpreadable] = false;
show([1].concat([2]));

function three(a, b, c) { return [this, ...arguments].map(String).join(); }
const bound = three.bind("t", 1), many = bound.bind(null, 2, 3, 4, 5, 6, 7, 8);
show([bound(2), many(), many(9, 10), bound.name, bound.length, many.name, many.length, Object.getOwnPropertyNames(bound)]);
show([String.fromCodePoint(0x1f600), String.fromCodePoint(0xd800).length, attempt(() => String.fromCodePoint(-1))]);
