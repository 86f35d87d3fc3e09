function subject(h) {
  "never inline";
  return BigInt.asUintN(64, h * 31n);
}
for (let i = 0; i < 5000; i++) subject(BigInt(i));
