// flags: --max-heap 64MB
// exit: 0 or 3
// The working memory of one call counts toward the limit.
new URL('https://example.com/' + '\u20ac'.repeat(6e6));
