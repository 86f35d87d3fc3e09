// flags: --max-heap 16MB
// A promise that never settles forgets the races that are over.
const shutdown = new Promise(() => {});
(async () => {
  let total = 0;
  for (let i = 0; i < 200000; i++) total += await Promise.race([shutdown, i & 1]);
  console.log(total);
})();
