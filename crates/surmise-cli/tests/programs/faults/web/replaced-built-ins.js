// Every global and every method of the language is broken before the first web global loads.
const { log } = console;
const { defineProperty, getPrototypeOf, ownKeys } = Reflect;
const Bytes = Uint8Array;
const bytes = new Bytes([104, 105]);
const values = [bytes, new Map([[1, new Set([2])]]), new Date(0), /a/g, { a: 1 }];
const then = Function.prototype.call.bind(Promise.prototype.then);
const { species } = Symbol;
const scope = globalThis;
const trap = { __proto__: null, configurable: true, get: broken, set: broken };
function broken() {
  throw "a web global used something that the script had replaced";
}

const names = `Array ArrayBuffer DataView Date Error Function Iterator JSON Map Math Number Object Promise RangeError
  Reflect RegExp Set SharedArrayBuffer String Symbol TypeError Uint8Array WeakMap`.split(/\s+/);
const holders = [getPrototypeOf(Uint8Array.prototype), getPrototypeOf([].values())];
for (const name of names) holders.push(scope[name], scope[name].prototype ?? {});
const targets = holders.flatMap((holder) => ownKeys(holder).map((key) => ({ holder, key })));
for (const key of names) targets.push({ holder: scope, key });
for (const key of ["0", "1", "get", "set", "value", "length", "stream", "type", "name", "hash", "size", "start", "body"]) {
  targets.push({ holder: Object.prototype, key });
}
for (let index = 0; index < targets.length; index++) {
  const { holder, key } = targets[index];
  // An error reads this when it is made, and a promise's `then` the other two.
  if (key !== "stackTraceLimit" && key !== "constructor" && key !== species) defineProperty(holder, key, trap);
}

log(new TextDecoder().decode(bytes), new TextEncoder().encode("é")[1], atob(btoa("x")));
log(structuredClone(values)[0][1]);
const url = new URL("../b?x=1", "https://example.com/a/");
url.searchParams.append("y", "é");
log(url.href, new URLPattern("/:id", "https://example.com").exec(url.href).pathname.groups.id);
const target = new EventTarget();
target.addEventListener("ping", (event) => log(event.type, event.detail));
target.dispatchEvent(new CustomEvent("ping", { detail: 3 }));
log(AbortSignal.abort().reason.code, crypto.randomUUID().length);

const form = new FormData();
form.append("field", "value");
const packed = new Response(form);
const unpacked = packed.body.pipeThrough(new CompressionStream("gzip")).pipeThrough(new DecompressionStream("gzip"));
then(new Response(unpacked, { headers: { "content-type": packed.headers.get("content-type") } }).formData(), (read) => {
  log(read.get("field"));
  then(crypto.subtle.digest("SHA-1", bytes), (digest) => log(new Bytes(digest)[0]));
  then(fetch("data:,hi"), (response) => void then(response.text(), log));
  const { port1, port2 } = new MessageChannel();
  port2.onmessage = (event) => log(event.data);
  port1.postMessage("message");
});
