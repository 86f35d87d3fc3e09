// Deleting a property gives each object a shape of its own.
function order(n) {
  const result = { draft: true, id: n, price: n % 7 };
  delete result.draft; // finding: dictionary-object
  return result;
}
function revenue(orders) {
  let sum = 0;
  for (let i = 0; i < orders.length; i++) sum += orders[i].price; // finding: dictionary-object
  return sum;
}
const orders = Array.from({ length: 1000 }, (_, n) => order(n));
let sum = 0;
for (let i = 0; i < 3000; i++) sum += revenue(orders);
console.log(sum);
