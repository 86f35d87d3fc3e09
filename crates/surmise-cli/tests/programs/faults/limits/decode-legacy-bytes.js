// flags: --max-heap 64MB
// exit: 0 or 3
// The working memory of one call counts toward the limit.
new TextDecoder('windows-1251').decode(new Uint8Array(3e7).fill(200));
