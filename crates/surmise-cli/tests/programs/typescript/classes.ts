// Members that are only types leave nothing, and parameter properties behave as fields.
abstract class Base<in out T = string> {
  static readonly kinds: string[] = [];
  [key: string]: unknown;
  declare ambient: T;
  abstract label: string;
  protected abstract get size(): number;
  field?: T;
  definite!: number;
  static?: number = 1;
  readonly
  declare = 2;
  #secret(a: string): string;
  #secret(a: any) { return a; }
  constructor();
  constructor(first?: number);
  constructor(public first = 0, private readonly second = first + 1) { Base.kinds.push(this.#secret(new.target.name)); }
  optional?(): void;
  public async *items<U>(): AsyncGenerator<U> {}
}
class Derived extends Base<number> implements Iterable<number>, Object {
  label = "derived";
  constructor(protected third: number, plain: number, override first = 7) {
    const before = plain * 2;
    super(before);
    console.log(this.third, this.first, before);
  }
  protected override get size(): number { return 0; }
  *[Symbol.iterator](): Iterator<number> { yield this.third; }
}
console.log(new Derived(3, 4), Base.kinds, Object.getOwnPropertyNames(Base.prototype));

class Guarded { set x(value: number) { throw new Error("a setter ran"); } }
// @ts-ignore
class Point extends Guarded { constructor(readonly x: number, readonly y: number) { super(); } }
let sum = 0;
for (let i = 0; i < 3000; i++) sum += new Point(i, 0.5).x + new (class<T> { constructor(public z: T) {} })(1).z;
console.log(sum, new Point(1, 2), Point.length);
