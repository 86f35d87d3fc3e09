// Deleting an early property of a large object gives it a shape of its own.
function order(n) {
  const result = { draft: true, ...options, id: n, price: n % 7 };
  delete result.draft; // finding: dictionary-object
  return result;
}
function revenue(orders) {
  let sum = 0;
  for (let i = 0; i < orders.length; i++) sum += orders[i].price; // finding: dictionary-object
  return sum;
}
const options = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`option${n}`, false]));
const orders = Array.from({ length: 1000 }, (_, n) => order(n));
let sum = 0;
for (let i = 0; i < 20000; i++) sum += revenue(orders);
console.log(sum);
