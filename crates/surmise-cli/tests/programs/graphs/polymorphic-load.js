function subject(o) {
  "never inline";
  return o.x;
}
for (let i = 0; i < 5000; i++) subject(i & 1 ? { x: i } : { y: 0, x: i });
