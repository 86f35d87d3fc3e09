// A constructor that is declared inside a function has a new prototype each time.
function counter(start) {
  function Counter() { this.count = start; } // finding: class-per-call
  Counter.prototype.next = function () { return this.count + 1; }; // finding: class-per-call
  return new Counter();
}
function total(counters) {
  let sum = 0;
  for (const counter of counters) sum += counter.next(); // finding: class-per-call
  return sum;
}
const counters = Array.from({ length: 200 }, (_, n) => counter(n));
let sum = 0;
for (let i = 0; i < 50000; i++) sum += total(counters);
console.log(sum);
