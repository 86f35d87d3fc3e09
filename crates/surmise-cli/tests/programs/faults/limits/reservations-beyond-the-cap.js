// Live buffers may not reserve the addresses that the heap needs.
const kept = [];
try {
  for (;;) kept.push(new ArrayBuffer(1, { maxByteLength: 2 ** 20 }));
} catch (error) { console.log(String(error)); }
console.log(Array.from({ length: 5e5 }, (_, i) => ({ i })).length);
