// Each of these has an exact answer, or one that a literal spells.
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);
const misses = (values, test) => values.filter((value) => !test(value)).length;
console.log(misses(range(-323, 308), (n) => 10 ** n === Number("1e" + n)));
console.log(misses(range(-307, 308), (n) => Math.log10(Number("1e" + n)) === n));
console.log(misses(range(-1074, 1023), (n) => Math.log2(2 ** n) === n));
console.log(misses(range(1, 600), (n) => 3 ** n === Number(3n ** BigInt(n))));
console.log(misses(range(1, 3000), (n) => Math.cbrt(n * n * n) === n && Math.hypot(3 * n, 4 * n) === 5 * n));
// The sum of the squares is exact, and so is its root correctly rounded.
console.log(misses(range(1, 3000), (n) => Math.hypot(n, 7, 2 * n + 1) === Math.sqrt(n * n + 49 + (2 * n + 1) ** 2)));
console.log(misses(range(1, 3000), (n) => Math.hypot(n / 7, 0, n / 3) === Math.hypot(n / 7, n / 3)));
console.log(Math.log(10) === Math.LN10, Math.log(2) === Math.LN2, Math.atan(1) === Math.PI / 4, Math.acos(-1) === Math.PI);
console.log(Math.hypot(0, -0, 0), Math.hypot(NaN, 1, 2), Math.hypot(NaN, 0, 0), Math.hypot(NaN, 1, Infinity), Math.hypot(), Math.hypot(-2));
