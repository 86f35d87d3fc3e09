// Four optional properties make sixteen shapes. The other megamorphic read is cold, and is not reported.
function user(n) {
  const result = { id: n };
  if (n & 1) result.email = "a"; // finding: conditional-property
  if (n & 2) result.phone = "b"; // finding: conditional-property
  if (n & 4) result.admin = true; // finding: conditional-property
  if (n & 8) result.alias = "c"; // finding: conditional-property
  result.score = n % 13;
  return result;
}
const score = (user) => user.score; // finding: conditional-property
function total(users) {
  let sum = 0;
  for (const user of users) sum += score(user);
  return sum;
}
let sum = 0;
for (let i = 0; i < 20; i++) sum += { ["key" + i]: 1, size: i }.size;
const users = Array.from({ length: 1000 }, (_, n) => user(n));
for (let i = 0; i < 20000; i++) sum += total(users);
console.log(sum);
