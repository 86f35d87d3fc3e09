// flags: --max-heap 64MB
// exit: 3
// Each row holds its own copy of the text.
console.table(new Array(1e5).fill({ text: "a".repeat(5000) }));
