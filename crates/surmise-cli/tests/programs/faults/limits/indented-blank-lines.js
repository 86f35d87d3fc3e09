// flags: --max-heap 64MB
// exit: 3
// Each line gets the indent of all the groups.
for (let i = 0; i < 64; i++) console.group();
console.log("\n".repeat(4e6));
