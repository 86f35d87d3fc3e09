// flags: --max-heap 64MB
// exit: 0 or 3
// The working memory of one call counts toward the limit.
structuredClone(Array.from({ length: 7e5 }, () => ({ list: [] })));
