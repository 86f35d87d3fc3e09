// A hash that is meant to wrap outgrows 32 bits once the inputs get larger.
function hash(count, seed) {
  let result = 0;
  for (let i = 0; i < count; i++) {
    result = ((result & 0xffff) * seed + i) % 65536; // finding: int-overflow
  }
  return result;
}
let last = 0;
for (let i = 0; i < 2000; i++) last ^= hash(5000, i < 500 ? 31 : 1000003);
console.log(last);
