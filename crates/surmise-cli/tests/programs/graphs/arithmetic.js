function subject(a, b) {
  "never inline";
  return (a + 1) * b >> 1;
}
for (let i = 0; i < 5000; i++) subject(i, 0.5);
