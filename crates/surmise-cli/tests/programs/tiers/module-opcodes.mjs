// The opcodes that only a module has.
import { counter as imported } from "./module-opcodes.mjs";
export let counter = 0;
function read() { return imported + (typeof import.meta).length; }
async function load() { return (await import("./module-opcodes.mjs")).counter; }
let sum = 0;
for (let i = 0; i < 20; i++) {
  counter++;
  sum += read();
}
Promise.all(Array.from({ length: 20 }, load)).then((counts) => console.log(sum, counts.join()));
