// A long text that comes again shares only its bytecode with its earlier evaluations.
const padding = `/*${"x".repeat(70000)}*/`, run = text => (0, eval)(text);
const text = n => `${padding} var runs = (globalThis.runs ?? 0) + 1; let own = ${n}; [(s => s)\`a\`, () => own++, [1, 2, 3, 4]]`;
const results = [1, 1, 1, 2, 1, 2, 2].map(n => run(text(n)));
results[2][2][0] = 9;
console.log(runs, new Set(results.map(it => it[0])).size, results.map(it => it[1]() + it[2][0]).join());
const make = (...parts) => { try { return Function(...parts)(3, 4); } catch (e) { return e.name; } };
for (let i = 0; i < 3; i++) console.log(make("a, b", padding + "return a + b"), make("a", padding + "return a +"), make("a, b", padding + "return a * b"));
