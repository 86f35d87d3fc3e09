// flags: --max-heap 64MB
// exit: 0 or 3
// The working memory of one call counts toward the limit.
const bytes = new Uint8Array(2e7).fill(97);
bytes[bytes.length - 1] = 255;
new TextDecoder().decode(bytes);
