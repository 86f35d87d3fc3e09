function check(x) {
  "never inline";
  if (x & 1) throw x;
}
function subject(x) {
  "never inline";
  try { check(x); } catch (e) { return e; }
}
for (let i = 0; i < 5000; i++) subject(i);
