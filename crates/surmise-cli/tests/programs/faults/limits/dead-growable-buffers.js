// flags: --max-heap 64MB
// With a heap limit too, room to grow comes back when its buffer dies.
let made = 0;
for (; made < 3000; made++) new Uint8Array(new SharedArrayBuffer(16, { maxByteLength: 2 ** 28 }))[0] = 1;
console.log(made);
