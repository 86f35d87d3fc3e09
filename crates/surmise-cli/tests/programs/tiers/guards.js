// Each of these functions reaches every one of its guards on every call, and has effects between them.
class Point {
  constructor(x, y) { this.x = x; this.y = y; }
  get sum() { return this.x + this.y; }
  set both(value) { this.x = this.y = value; }
  plus(other) { return new Point(this.x + other.x, this.y + other.y); }
}
const log = { count: 0 };
function arithmetic(a, b, c) {
  "never inline";
  const sum = a + b;
  log.count++;
  const product = sum * (b + 1);
  log.count++;
  return ((product - a) % 7) + c * 0.5 + (product >>> 1);
}
function objects(p, q) {
  "never inline";
  const pair = { first: p.x, second: { value: q.y } };
  pair.second.owner = pair;
  log.count += p.y;
  p.x = q.x + 1;
  return pair.second.owner.first + pair.second.value + q.x;
}
function arrays(ints, doubles, bytes, text, i) {
  "never inline";
  const local = [ints[i], doubles[i]];
  bytes[i] = bytes[i] + 1;
  ints[i] = (ints[i] + text.charCodeAt(i)) & 255;
  return local[0] + local[1] + bytes[i];
}
function total() { return arguments.length + arguments[0] + arguments[1]; }
function inlined(p, n) {
  "never inline";
  const add = (k) => (n += k);
  const moved = p.plus(new Point(n, 1));
  add(p.y);
  moved.both = moved.sum + n;
  return total(moved.x, add(p.x), 0) + moved.y;
}
const ints = [1, 2, 3, 4], doubles = [0.5, 1.5, 2.5, 3.5], bytes = new Uint8Array(4);
const sums = [0, 0, 0, 0];
for (let i = 0; i < 20000; i++) {
  sums[0] += arithmetic(1 + (i & 15), 3, i + 0.5);
  sums[1] += objects(new Point(i & 7, 2), new Point(3, i & 3));
  sums[2] += arrays(ints, doubles, bytes, "text", i & 3);
  sums[3] += inlined(new Point(i & 7, 2), i & 31);
}
console.log(sums.join(), log.count);
