// One shape, packed arrays and small functions: nothing to find.
class Point {
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }
  dot(other) {
    return this.x * other.x + this.y * other.y;
  }
}
function total(points) {
  let sum = 0;
  for (let i = 1; i < points.length; i++) sum += points[i].dot(points[i - 1]);
  return sum;
}
const points = Array.from({ length: 1000 }, (_, n) => new Point(n + 0.5, n - 0.5));
let sum = 0;
for (let i = 0; i < 20000; i++) sum += total(points);
console.log(sum);
