// Declarations of one name merge, and their members are properties that every one of them can name.
enum Event { Start, Stop = Start + 10, Next, "two words" = 2.5, After, Text = "t", Longer = `${Text}x`, Size = "abc".length }
enum Event { Later = Next * 2, Negative = -1, Zero }
console.log(Event, Event[Event.Later]);
function local(n: number) {
  enum Fresh { A = n, B = A + 1 }
  { const enum Fresh { C = 9 } n += Fresh.C; }
  return [Fresh.B, n, Object.keys(Fresh).length];
}
console.log(local(1), local(5));

namespace Shop {
  export let count = 0, unset: number;
  export const { price, tags: [tag] } = { price: 2, tags: ["new"] };
  var hidden = 100;
  export function add(n: number): number;
  export function add(n: number) { count += n; return later() + hidden; }
  export class Item { static tag = tag; }
  export enum Kind { Food }
  export namespace Inner { export const depth = count + 1; }
  export interface OnlyType {}
  export declare const ambient: number;
}
namespace Shop {
  export function later() { return { count, price, kind: Kind.Drink }.count * price; }
  export enum Kind { Drink = Kind.Food + 1 }
  export namespace Inner { export const deeper = depth + 1; }
  export import depth = Inner.depth;
}
namespace Shop.Inner.Most { export const all = () => [deeper, count++]; }
Shop.count = 5;
console.log(Shop.add(1), Shop.Inner.Most.all(), Shop.count, Object.keys(Shop), Shop.Kind, typeof (globalThis as any).hidden);

function build() { return build.version; }
namespace build { export const version = 3; }
class Tree {}
namespace Tree { export const name2 = typeof name === "string" && name === "Tree"; }
namespace Types { export type A = 1; export namespace B { export interface C {} } }
const Types = "a value";
import Most = Shop.Inner.Most;
import OnlyType = Types.B.C;
console.log(build(), Tree.name2, Types, typeof Most.all, null as OnlyType | null);

let total = 0;
for (let i = 0; i < 5000; i++) total += Shop.add(i & 1) + Event.Next;
console.log(total);
