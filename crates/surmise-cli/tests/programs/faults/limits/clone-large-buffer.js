// flags: --max-heap 64MB
// exit: 0 or 3
// The working memory of one call counts toward the limit.
structuredClone(new Uint8Array(5.5e7).fill(1));
