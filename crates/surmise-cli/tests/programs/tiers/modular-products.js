// Products and remainders of 256 bits have routines of their own. Division does not use them.
const moduli = [2n ** 255n - 19n, 2n ** 256n - 1n, 2n ** 192n, 2n ** 192n + 1n, 2n ** 255n, -(2n ** 256n - 2n ** 32n - 977n)];
let seed = 1n, wrong = 0, checked = 0;
const random = bits => BigInt.asUintN(bits, seed = BigInt.asUintN(640, seed * (3n ** 400n) + 12345n));
for (const m of moduli) {
  const edges = [m, m - 1n, m + 1n, m * m - 1n, m * m, 2n ** 512n - 1n, 2n ** 512n, 2n ** 448n, 2n ** 256n];
  for (const n of [...edges, ...Array.from({ length: 150 }, (_, i) => random(213 + 2 * i))]) {
    for (const dividend of [n, -n]) wrong += dividend % m !== dividend - dividend / m * m, checked++;
  }
}
for (let i = 0; i < 200; i++) {
  const a = i ? random(256) : 2n ** 256n - 1n, b = i ? -random(193 + i % 64) : a;
  wrong += a * b !== ((a >> 128n) * b << 128n) + BigInt.asUintN(128, a) * b;
}
console.log(checked, wrong);
