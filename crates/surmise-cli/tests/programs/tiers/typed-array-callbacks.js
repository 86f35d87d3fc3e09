// A busy call gets a copy in JavaScript, which no script may tell from the built-in.
const all = (array, test) => [
  array.some(test), array.every(test), array.find(test), array.findIndex(test), array.findLast(test), array.findLastIndex(test),
  array.forEach(test), array.reduce((a, b) => a + b), array.reduce((a, b, i) => a + i, 0.5),
].join();
const attempt = (array, test) => { try { return all(array, test); } catch (error) { return error.name; } };
const bytes = Uint8Array.from({ length: 50 }, (_, i) => i);
const warm = () => { let last; for (let i = 0; i < 2000; i++) last = attempt(bytes, x => x % 7 === 3); console.log(last); };

warm();
console.log(attempt(new Uint8Array(0), () => true));
console.log(attempt(Float64Array.of(0.5, NaN), x => x !== x));
console.log(attempt(Object.defineProperty(bytes.slice(), "length", { value: 2 }), x => x === 9));
warm();
const each = (array, visit) => array.forEach(visit);
for (let i = 0; i < 2000; i++) each(bytes, x => x);
const doomed = Uint8Array.of(1, 2, 3), seen = [];
each(doomed, (x, i) => { seen.push(x); if (i === 0) doomed.buffer.transfer(); });
console.log(JSON.stringify(seen), attempt(doomed, () => true));
Object.defineProperty(Uint8Array.prototype, "length", { get() { return 1; } });
warm();
