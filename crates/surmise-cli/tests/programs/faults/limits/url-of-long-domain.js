// flags: --max-heap 64MB
// exit: 0 or 3
// The working memory of one call counts toward the limit.
URL.canParse('https://' + '\ufdfa'.repeat(6e5));
