// flags: --max-heap 64MB
// exit: 0 or 3
// The working memory of one call counts toward the limit.
const text = '\u20ac'.repeat(1.1e7);
const kept = [new TextEncoder().encode(text), new TextEncoder().encode(text)];
