function subject(x) {
  "never inline";
  return Number.isFinite(x);
}
for (let i = 0; i < 5000; i++) subject(i);
