// A trace and a message are the same whether their frames are interpreted, compiled or inlined.
function capture() { "never inline"; return new Error("here").stack; }
class Probe {
  constructor(wanted) { this.trace = wanted ? capture() : ""; }
}
const holder = new (class {
  wanted = false;
  get probe() { return new Probe(this.wanted); }
})();
function inner() { return holder.probe.trace; }
function middle() { return inner(); }
function outer() { "never inline"; return middle(); }
function callIt(object) { "never inline"; return object.method(1); }
function readIt(object) { "never inline"; return object.field.deep; }
function report(action) {
  try { return action(); } catch (error) { return error.stack; }
}

const seen = new Set();
const callable = Array.from({ length: 20 }, (_, n) => ({ method: new Function(`return ${n}`), field: { deep: n } }));
const broken = { method: 1, field: undefined };
for (let i = 0; i < 20000; i++) {
  holder.wanted = i % 100 === 0;
  seen.add(outer());
  const object = holder.wanted ? broken : callable[i % 20];
  for (const result of [report(() => callIt(object)), report(() => readIt(object))]) {
    if (typeof result === "string") seen.add(result);
  }
}
console.log([...seen].join("\n"));

function descend(n) { return descend(n + 1) + 1; }
for (let i = 0; i < 3; i++) {
  const lines = report(() => descend(0)).split("\n");
  console.log(lines[0], lines.length, lines.slice(1).every((line) => line.includes("descend")));
}
