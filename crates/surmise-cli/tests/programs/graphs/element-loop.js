function subject(items) {
  "never inline";
  let sum = 0;
  for (let i = 0; i < items.length; i++) sum += items[i];
  return sum;
}
for (let i = 0; i < 5000; i++) subject([i, 2]);
