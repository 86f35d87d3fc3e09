// flags: --max-heap 64MB
// exit: 0 or 3
// The working memory of one call counts toward the limit.
new TextDecoder().decode(new Uint8Array(new SharedArrayBuffer(5.5e7)).fill(97));
