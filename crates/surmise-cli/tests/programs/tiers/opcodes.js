// Between them, these functions have every opcode, and each is called with several kinds of value.
for (var turn = 0; turn < 100; turn++);
let lexical = 1;
var plain = 0;
const samples = [1, -7, 2.5, "3", null, undefined, true, 2147483647, { valueOf: () => 4 }];

class Base {
  #secret = 1;
  field = 2;
  constructor(a) { this.a = a; this.made = new.target.name; }
  #hidden() { "never inline"; return this.#secret++; }
  reveal(other) { return [this.#hidden(), #secret in Object(other)]; }
  get tag() { return "base"; }
  set tag(value) { this.a = value; }
}
class Forwarding extends Base {}
class Derived extends Base {
  constructor(...rest) { super(...rest, 1); }
  swap(a) { super.tag = a; return super.tag + super.reveal(a); }
}
function* generate(a) { try { yield a; yield* [a, 1]; } finally { plain++; } }
async function* generateLater(a) { yield await a; }
const tag = (strings, ...values) => strings.raw.join("|") + values.length;

const functions = [
  function binary(a, b) { return [a + b, a - b, a * b, a / b, a % b, a ** 2, a & b, a | b, a ^ b, a ^ 5, a << b, a >> b, a >>> b]; },
  function withIntegers(a) { return [a + 1, a - 1, a * 3, a & 6, a | 8, a << 2, a >> 1, a >>> 1, 0.25, 10n ** 3n + ""]; },
  function unary(a) { let b = a, c = a; return [-a, ~a, +a, !a, b++, --c, b, typeof a, typeof a === "string", void 0, null, true, false]; },
  function compare(a, b) { return [a < b, a <= b, a > b, a >= b, a == b, a === b]; },
  function branch(a, b) { return [a < b ? 1 : 0, a <= b ? 1 : 0, a > b ? 1 : 0, a >= b ? 1 : 0, a == b ? 1 : 0, a === b ? 1 : 0]; },
  function branchOnIntegers(a) { return [a < 2 ? 1 : 0, a <= 1 ? 1 : 0, a > 2 ? 1 : 0, a >= 1 ? 1 : 0, a == 3 ? 1 : 0, a === 1 ? 1 : 0]; },
  function tests(a, b = 5) { return [a ? 1 : 0, a ?? b, a === null ? 1 : 0, a?.x]; },
  function choose(a) { switch (a) { case 0: case 1: return "low"; case 2: case 3: case 4: case 5: return "high"; default: return "other"; } },
  function handle(a) { try { if (a) throw a; return 0; } catch (error) { return typeof error; } finally { plain++; } },
  function closures(a) {
    const made = [];
    for (let i = 0; i < 2; i++) made.push(() => (a = late + i));
    let late = 1;
    return made.map((f) => f());
  },
  function own(a) { return [own.length, this === globalThis, (plain = lexical++), typeof absent, delete absent]; },
  function properties(a, b) {
    const o = { a, [b]: 1, __proto__: null, ...{ c: a }, d: 1, get e() { return a; }, [a]: () => {} };
    o.a = b;
    o[a] = o[b];
    o[b] += 1;
    const { c, ...rest } = { ...o };
    return [c, Object.keys(rest), "a" in o, o instanceof Base, delete o.a, o.e];
  },
  function arrays(a) { const [x, , y = 2] = [a, , ...[1, 2, 3], a]; for (const z of new Set([x, y])) if (z) break; return [x, y]; },
  function constants() {
    return [
      1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26,
      27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52,
      53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78,
      79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100, 101, 102, 103, 104,
      105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115, 116, 117, 118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 128, 129, 130,
    ];
  },
  function texts(a) { return [`<${a}>`, tag`a${a}b`, /3|u/g.test(a)]; },
  function calls(a) { return [Math.max(...[a, 1]), new Forwarding(a).made, new Derived(a).swap(a), new Base(...[a]).reveal(a)]; },
  function forward() { return ((...all) => { "never inline"; return Math.max(...all); })(Math.min.apply(Math, arguments)); },
  function counted() { return [arguments.length, arguments[1]]; },
  function mapped(a) { arguments[0] = 9; return [a, ...arguments]; },
  function enumerate(a) { const o = { a, b: 2 }, seen = []; for (const key in o) seen.push(key, o[key]); return seen; },
  function classes(a) { return new (class extends Base { #own = a; [a] = 1; read() { return this.#own; } })().read(); },
  function scoped(a) { const o = { v: 1 }; with (o) { v = a; return v; } },
  function evaluated(a) { eval("var b = a"); return b; },
  new Function("a", `switch (a) { ${Array.from({ length: 130 }, (_, n) => `case "${n}":`).join("")} return 1; }`),
  function generators(a) { return [...generate(a)]; },
  function mistakes(a) {
    const fixed = 1;
    try { if (a) fixed = 2; else ({ m() { delete super.x; } }).m(); } catch (error) { return error.name; }
  },
  function destructure(a) { try { const {} = a; return 1; } catch { return 0; } },
  function disposing(a) {
    try {
      using first = { [Symbol.dispose]() { throw 1; } };
      if (a) throw 2;
    } catch (error) { return typeof error; }
  },
  function strictGlobal(a) {
    "use strict";
    if (a) globalThis.sometimes = 0;
    else delete globalThis.sometimes;
    try { return sometimes = typeof a; } catch (error) { return error.name; }
  },
];
async function later(a) {
  let count = 0;
  for await (const item of generateLater(a)) count++;
  for await (const item of [a, a]) count++;
  return count;
}

function hash(text, seed) {
  for (let i = 0; i < text.length; i++) seed = (Math.imul(seed, 31) + text.charCodeAt(i)) | 0;
  return seed;
}
for (const f of functions) {
  let digest = 0;
  for (const a of samples) for (const b of samples) digest = hash(String(f(a, b)), digest);
  console.log(f.name, digest);
}
Promise.all([...samples, ...samples].map(later)).then((counts) => console.log(counts.join()));
