// Own getters are inlined behind a guard or a watchpoint, and a load with many shapes looks in the shared cache in line.
const show = (name, run) => {
  const results = new Set();
  for (let round = 0; round < 600; round++) {
    let result;
    for (let i = 0; i < 30; i++) result = run(round, i);
    results.add(String(result));
  }
  console.log(name, [...results].join(" "));
};
const exporting = (get) => Object.defineProperty({}, "value", { get, configurable: true, enumerable: true });

let live = 1;
const module = exporting(() => live);
show("constant receiver", (round) => {
  if (round === 200) live = 2;
  if (round === 300) Object.defineProperty(module, "value", { get: () => "redefined" });
  if (round === 400) Object.defineProperty(module, "value", { get: undefined });
  if (round === 500) Object.defineProperty(module, "value", { value: "data" });
  return module.value;
});
const modules = [exporting(() => "a"), exporting(function () { return this === modules[1]; }), exporting(undefined)];
show("one shape", (round) => modules[round < 300 ? 0 : round % 3].value);

const varied = (make) => Array.from({ length: 30 }, (_, i) => make({ [`key${i}`]: i }, i));
const own = varied((object, i) => (i % 2 ? Object.assign(object, { a: 1, b: 2, c: 3, d: 4, x: i }) : { x: i, ...object }));
show("own", (round, i) => (round === 500 ? "text" : round === 550 ? 7 : own[i]).x);
const parent = { get g() { return this.key29; }, m: "first" }, heirs = varied((object) => Object.assign(Object.create(parent), object));
show("inherited", (round, i) => { if (round === 400) parent.m = "second"; if (round === 500) delete parent.m; return heirs[i].m; });
show("one getter", (round, i) => { if (round === 400) Object.defineProperty(parent, "g", { get: () => "new" }); return heirs[i].g; });
const strangers = varied((object, i) => Object.assign(Object.create({ get g() { return i; } }), object));
show("many getters", (round, i) => (round > 500 ? { g: "data" } : strangers[i]).g);
const lengthy = varied((object, i) => (i % 3 ? Object.assign([1, 2], object) : "abc"));
show("lengths", (round, i) => (round > 500 ? Object.assign([], { length: 2 ** 32 - 1 }) : round > 400 ? "four" : lengthy[i]).length);
show("nullish", (round, i) => { try { return (round > 500 ? null : own[i]).x; } catch (error) { return error.name; } });

const symbols = [Symbol(), Symbol()], wrapped = Object(symbols[0]);
show("loose equality", (round, i) => symbols[round >> 7 & 1] == (round > 520 ? wrapped : symbols[0]));
const rows = [new Array(4).fill(0.5, 0, 3), Object.assign(new Array(4).fill(1.5, 0, 3), { tag: 1 })];
const item = (row, i) => (row.tag ? row[i] : row[i]);
show("holey doubles", (round, i) => 2 * item(rows[i & 1], round > 500 ? 3 : 1));
