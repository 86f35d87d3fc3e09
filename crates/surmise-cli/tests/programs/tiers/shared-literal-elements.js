// The arrays of a literal share their elements. No way of writing to one may change the others.
const literals = ["[3, 1, 4, 1, 5]", "[0.5, -0, 2, 1e21]", "['d', 'a', 2, 'c']", `[${Array.from({ length: 40 }, (_, i) => i)}]`,
  `[${Array.from({ length: 1500 }, (_, i) => i)}]`];
const writes = [
  "a[1] = 7", "a[1] = 0.25", "a[1] = {}", "a[1]++", "a[a.length] = 7, a[0] = 8", "a[a.length + 3] = 7", "delete a[1]",
  "a.length = 2", "a.length = 0", "a.length += 2, a[0] = 9", "a.pop()", "a.push(7), a[0] = 9", "a.shift()", "a.unshift(7)",
  "a.splice(1, 1)", "a.splice(1, 1, 7)", "a.splice(1, 0, 7, 8)", "a.reverse()", "a.sort()", "a.sort((x, y) => x < y ? 1 : -1)",
  "a.fill(7)", "a.fill(7, 1, 3)", "a.copyWithin(0, 2)", "[a[0], a[1]] = [a[1], a[0]]", "Object.assign(a, [7, 8])",
  "Object.defineProperty(a, 1, { value: 7 })", "Object.defineProperty(a, 1, { get: () => 7 })", "Reflect.set(a, 1, 7)",
  "Object.freeze(a)", "Object.seal(a)[1] = 7", "Object.create(a), a[1] = 7", "new Proxy(a, {})[1] = 7",
  "Array.from.call(function () { return a; }, [7, 8])", "Array.of.call(function () { return a; }, 7, 8)",
  "Object.assign([7, 8], { constructor: { [Symbol.species]: function () { return a; } } }).map(x => x)",
  "Object.assign([7, 8], { constructor: { [Symbol.species]: function () { return a; } } }).concat([9])",
  "Object.assign([7, 8], { constructor: { [Symbol.species]: function () { return a; } } }).slice()",
  "Object.assign([7, 8], { constructor: { [Symbol.species]: function () { return a; } } }).filter(x => x)",
  "JSON.parse('{ \"x\": 1, \"y\": 2 }', function (key, value) { if (key === 'x') this.y = a; return value === a ? a : 7; })",
];
let wrong = 0, checked = 0;
for (const literal of literals) {
  const expected = JSON.stringify(eval(literal));
  for (const write of writes) {
    const make = new Function(`return ${literal} /* ${write} */`), change = new Function("a", `${write} /* ${literal} */`);
    // The writer is compiled on arrays that share nothing.
    let changed;
    for (let i = 0; i < (literal.length < 200 ? 12 : 1); i++) change(changed = make().slice());
    const earlier = make(), written = make();
    change(written);
    checked++;
    if (JSON.stringify(written) === JSON.stringify(changed) && [earlier, make()].every(a => JSON.stringify(a) === expected)) continue;
    wrong++;
    console.log(literal.slice(0, 20), write);
  }
}
console.log(checked, wrong);

function days(month) { return [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month]; }
function row() { "never inline"; return [1, 2, 3, 4]; }
function bump(a) { "never inline"; return ++a[2] + a.pop(); }
let sum = 0;
for (let i = 0; i < 6000; i++) sum += days(i % 12) + row()[2] + bump([i, 2, 3, 4]);
for (let i = 0; i < 6000; i++) sum += bump(row());
console.log(sum, row().join(), row() === row());
