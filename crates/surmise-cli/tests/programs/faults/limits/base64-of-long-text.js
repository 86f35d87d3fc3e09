// flags: --max-heap 64MB
// exit: 0 or 3
// The working memory of one call counts toward the limit.
atob(btoa('a'.repeat(2.3e7)));
