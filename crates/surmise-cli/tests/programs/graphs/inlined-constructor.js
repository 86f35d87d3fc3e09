class Point {
  constructor(x) { this.x = x; }
}
function subject(x) {
  "never inline";
  return new Point(x).x;
}
for (let i = 0; i < 5000; i++) subject(i);
