// Baseline templates are chosen by what a site has seen. Each operation here is warmed on one kind of operand and then
// given every kind, and must agree with a copy of itself that has never run.
const say = typeof print === "function" ? print : console.log;
const rope = "abcdefghijklmnopq" + String(say.length >= 0);
const scalars = [0, -0, 1, -1, 7, 300, 2 ** 31 - 1, -(2 ** 31), 2 ** 31, 0.5, NaN, "", "a", "ab", ["a", "b"].join(""),
  "\u20acx", rope, null, undefined, true, false, 3n, {}, Symbol.iterator];
const show = (run) => {
  try {
    const value = run();
    return typeof value + (Object.is(value, -0) ? "-0" : String(value));
  } catch (error) {
    return error.name;
  }
};
let checks = 0;
function check(body, warmUps, makers, others) {
  for (const [makeA, b] of warmUps) {
    const warm = Function("a", "b", body);
    for (let i = 0; i < 150; i++) show(() => warm(makeA(), b));
    for (const make of makers) {
      const cold = Function("a", "b", `${body} // ${checks}`);
      for (const other of others) {
        const [got, wanted] = [warm, cold].map((run) => show(() => run(make(), other)));
        if (got !== wanted) say(`${body} on ${show(make)}, ${show(() => other)}: ${got}, not ${wanted}`);
        checks++;
      }
    }
  }
}

const pairs = [[5, 3], [0.5, 1.5], [0.5, 2], [2 ** 31 - 1, 2 ** 31 - 1], ["a", "b"], [{}, {}], [{}, null]];
const operators = "+ - * / % & | ^ << >> >>> < <= > >= == ===".split(" ");
const expressions = [
  ...operators.flatMap((op) => [`a ${op} b`, `a ${op} 0`, `(a ${op} -3) ? 1 : 2`]),
  ...["undefined", "object", "boolean", "number", "string", "symbol", "bigint"].map((name) => `typeof a === "${name}"`),
  "-a", "~a", "+a", "++a", "a--", "!a", "a ?? b", 'a === "ab"',
  "Math.imul(a, b)", "Math.max(a, b)", "Math.min(a, b)", "a.charCodeAt(b)", "a.length", "arguments[b]",
];
const makers = scalars.map((value) => () => value);
for (const expression of expressions) {
  check(`return ${expression}`, pairs.map(([a, b]) => [() => a, b]), makers, scalars);
}

const typed = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array];
const containers = [() => [1, 2], () => [0.5, , 2], () => [{}, "x"], () => ({ 0: 1, x: 2 }), ...typed.map((Type) => () => Type.of(-1, 200))];
for (const body of ["return a[b]", "a[0] = b; return a[0]", "a[b] = 9; return a[b]", "a.x = b; return a.x"]) {
  check(body, containers.flatMap((make) => [[make, 1], [make, 0.5]]), containers, scalars);
}
say(checks, "checks");
