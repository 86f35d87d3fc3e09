// A replacer that changes nothing takes the general way, which the plain one must equal, also once a shape has come often.
function compare(name, make) {
  const attempt = (replacer) => {
    try {
      return JSON.stringify(make(), replacer);
    } catch (error) {
      return error.name;
    }
  };
  const general = attempt((key, value) => value);
  for (let round = 0; round < 4; round++) if (attempt() !== general) console.log("differs:", name, round);
  console.log(name, general.length, general.slice(0, 90));
}

const record = (a, b, c) => ({ a, b, c });
const odd = [undefined, () => 1, Symbol(), NaN, -0, -7, 2 ** 40, 1e21, 1.5e-7, 0.1, null, true, "\n", "\u20ac", "\ud800", "x".repeat(300),
  new Date(0), Object(1), Object("s"), [], {}, [, 1], new Map(), new Proxy([1], {}), JSON.rawJSON("1e3"), { 0: 1 }];
compare("every kind of member", () => odd.flatMap((it) => [it, record(it, 1, 2), record(1, it, 2), record(1, 2, it), record(it, it, it)]));
compare("keys", () => Array.from({ length: 40 }, (_, n) => [{ ["k".repeat(n)]: n }, { ['"'.repeat(n % 3)]: 1, é: 2 }]));
compare("across buffers", () => Array.from({ length: 900 }, (_, n) => record("s".repeat(n % 260), undefined, [[[n / 8]]])));
compare("deep", () => Array.from({ length: 300 }).reduce((inner) => record(inner, [], {}), 0));
compare("a cycle", () => {
  const outer = record(1, record(1, 2, []), 3);
  outer.b.c.push(outer);
  return outer;
});
compare("a BigInt", () => [record(1, 2, 3), record(1, 2n, 3)]);
compare("a getter", () => [1, 2, 3].map((n) => ({ a: n, get b() { return this.a + 1; }, c: 0 })));
compare("a member deletes the next", () => {
  const holder = record({ toJSON: () => delete holder.b }, 2, 3);
  return [record(1, 2, 3), holder];
});
compare("an element shortens its array", () => {
  const array = [1, { toJSON: () => (array.length = 2) }, 3, 4];
  return array;
});
compare("a member gives later ones a toJSON", () => {
  class Point { x = 1; }
  return [new Point(), new Point(), new Point(), { toJSON: () => void (Point.prototype.toJSON = (key) => key) }, new Point()];
});
