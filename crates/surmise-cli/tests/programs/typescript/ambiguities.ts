// Text that reads one way with types and another way without them.
const a: any = 1, b: any = 2, c: any = 3, id = <T,>(x: T) => x;
const show = (...values: unknown[]) => console.log(values.map((it) => (typeof it === "function" ? "fn" : it)).join());

show(a < b, b > c, a < b > c, a < b >= c, a < b >> c, a << b > c, a < (b - c), a < b > -c, a < b > +c);
show(id<number>(4), id<Array<Array<number>>>([[5]]), id?.<string>("s"), id<<T>(x: T) => T>(id)(6), id<string>);
show(new Map<string, number>([["k", 7]]).get("k")!, (new Set<number>).size, ((s: any) => s[0])<never>`tag`);
show(a + b as number * c, a as number < b, -a as number, a ?? b as number, <number><unknown>a + 1, a! + b!, a! / b! / 1);

// A colon after parentheses ends a branch, unless the branch would then lack one.
show(a ? (b) : (c: any) => c, !a ? (b) : c => { const b = c; return b; }, a ? (b): any => b : c, a ? (b + 1) : c => c);
show((a ? (x: number): number => x * 2 : null)!(4), a ? !a ? (1) : c => c : c, a ? id((b): number => b) : c);
show(a ? async (b): Promise<void> => await b : c, a ? <T>(b) : c, a ? ({ b }): any => b : c, a ? (): any => b : c);
switch (a) { case (a): show("case"); }
function optional(x?: number, y = x ? (x) : 0, { z = 3 }: { z?: number } = {}) { return [x, y, z]; }
show(optional(), optional.length, ((x?, y?: number) => y)(1, 2), (function <T>(this: T, x: T) {}).length);
{
  const async = <T,>(x: T) => `called ${x}`;
  show(async<number>(1), a ? async(2) : c, async <T extends number>(x: T) => x);
}

// Types around a target leave it a target, and leave a call its receiver.
let n: number | undefined, pair!: [number, number];
(n as number) = 1; n!++; (<number>n) += 2; [(n as any), pair] = [n + 1, [8, 9]];
const counter = { n, read<T>(): number { return this.n!; }, nested: undefined as undefined | { deep: { x: 1 } } };
show(pair, counter.read!(), (counter.read as () => number)(), counter.nested?.deep!.x);
const named = (() => {}) satisfies Function;
show(named.name);

// A line break ends what could have been a declaration.
let type = 1, declare = 2, abstract = 3, namespace = 4, as = (x: number) => show(x);
type
declare
abstract
class Concrete {}
namespace
as(type + declare + abstract + namespace)
