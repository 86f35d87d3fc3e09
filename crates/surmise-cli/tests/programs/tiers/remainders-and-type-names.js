// `%` on doubles and `typeof` as a value have inline forms.
const remainder = (a, b) => a % b, name = (value) => typeof value;
const numbers = [0, -0, 1, 3, 7.5, -7.5, 0.1, 360, 2 ** 31, 2 ** 52 - 0.5, 2 ** 52, 2 ** 52 + 1, 2 ** 53 + 2, 1e300, 5e-324, 3 - 2 ** -51, NaN, Infinity];
const values = [1, 1.5, "s", null, undefined, true, {}, [], () => 0, class {}, Symbol(), 1n, new Proxy(name, {})];
let remainders, names;
for (let round = 0; round < 300; round++) {
  remainders = numbers.map((a) => numbers.map((b) => remainder(a, b)));
  names = values.map((value) => name(value));
}
for (const row of remainders) console.log(row.map((x) => (Object.is(x, -0) ? "-0" : x)).join(" "));
console.log(names.join(" "));
