// flags: --max-heap 64MB
// An array that is cut short gives up its room.
const kept = [];
for (let i = 0; i < 300; i++) {
  const array = new Array(1e5).fill(i);
  if (i % 3 === 0) array.length = 2;
  else if (i % 3 === 1) array.splice(2);
  else array.splice(0, 1e5 - 2);
  kept.push(array);
}
console.log(kept.length, kept.flat().length, kept[299]);
