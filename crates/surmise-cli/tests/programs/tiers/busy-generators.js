// A busy call of a generator's `next` runs a copy in JavaScript, with the generator's body inlined.
const show = (name, run) => {
  let text;
  for (let round = 0; round < 400; round++) {
    let result;
    try { result = run(round); } catch (error) { result = `${error.name ?? "thrown"}: ${error.message ?? error}`; }
    if (round % 133 === 0) text = `${text ?? name}, ${JSON.stringify(result)}`;
  }
  console.log(text);
};
function* range(from, to) { for (let i = from; i < to; i++) yield i; }
function* map(source, convert) { for (const item of source) yield convert(item); }
function* wide(a) { let b = a + 1, c = a + 2, d = a + 3, e = { a }; for (;;) { yield a + b + c + d + e.a; a++; } }

show("nested", (round) => { let sum = 0; for (const x of map(range(0, 60), (i) => i * (round < 300 ? 2 : 0.5))) sum += x; return sum; });
show("sent", (round) => {
  const adder = (function* (sum) { for (;;) sum += yield sum; })(round < 300 ? 0 : "");
  let last;
  for (let i = 0; i < 12; i++) last = adder.next(i);
  return last;
});
show("past the end", (round) => {
  const source = range(0, round < 200 ? 50 : 3), results = [];
  for (let i = 0; i < 30; i++) results.push(source.next());
  return results.slice(2, 5);
});
show("throws", (round) => {
  const source = map(range(0, 40), (i) => { if (round > 250 && i === 20) throw i; return i; });
  try { for (const x of source); } catch (error) { return [error, source.next()]; }
  return source.next();
});
show("running", (round) => {
  const step = () => source.next(), source = map(range(0, 40), (i) => (round > 250 && i === 9 ? step() : i));
  for (let i = 0; i < 39; i++) step();
  return step();
});
show("closed", (round) => {
  const log = [];
  function* guarded() { try { yield* range(0, 50); } finally { log.push("closed"); } }
  for (const x of guarded()) if (x === round % 60) break;
  return log;
});
show("passes results on", (round) => {
  const result = { value: round, done: false }, inner = { [Symbol.iterator]: () => ({ next: () => result }) };
  const outer = (function* () { yield* inner; })();
  let same = 0;
  for (let i = 0; i < 30; i++) same += outer.next() === result;
  return same;
});
show("states of several sizes", (round) => {
  const source = round % 7 === 0 && round > 200 ? range(0, 99) : wide(round);
  let sum = 0;
  for (let i = 0; i < 50; i++) sum += source.next().value;
  return sum;
});
show("another receiver", (round) => {
  const source = round < 350 ? range(0, 99) : { __proto__: range.prototype };
  try { for (let i = 0; i < 30; i++) source.next(); } catch (error) { return error.name; }
  return "fine";
});
show("another prototype", (round) => {
  if (round === 300) wide.prototype = { __proto__: wide.prototype, marked: true };
  let count = 0;
  for (let i = 0; i < 30; i++) count += "marked" in wide(i);
  return count;
});
function* tracer() { for (let i = 0; i < 30; i++) yield i < 29 ? i : new Error().stack; }
function collect() { let last; for (last of tracer()); return last; }
show("trace", () => collect().match(/at [\w.]+/g).filter((line) => !line.endsWith(".next")).slice(0, 2));

const grid = (items, convert = (item, index) => item ?? index) => Array.from(items, convert);
show("from", (round) => grid({ length: round < 300 ? 30 : 2.5 }).slice(-2));
show("from, with elements", (round) => { const items = { length: 30 }; return Array.from(items, (item, i) => { if (round > 300) items[i + 1] = "next"; return item; }).pop() ?? null; });
show("from, too long", (round) => Array.from({ length: round < 300 ? 30 : 2 ** 32 }, (_, i) => i).length);
show("from, negative", (round) => Array.from({ length: round < 300 ? 30 : round < 380 ? "x" : -1 }, (_, i) => i).length);
show("from, iterable", (round) => {
  if (round === 300) Object.prototype[Symbol.iterator] = function* () { yield "iterated"; };
  return Array.from({ length: 30 }, (item, i) => item ?? i).pop();
});
