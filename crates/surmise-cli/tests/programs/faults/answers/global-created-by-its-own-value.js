"use strict";
// Strict code looks for the variable before it works out the value.
function attempt(f) { try { f(); return "assigned"; } catch (error) { return String(error); } }
const create = (name) => (globalThis[name] = "created");
console.log(attempt(() => { a = create("a") + "!"; }), a);
console.log(attempt(() => { [b = create("b")] = []; }), b);
console.log(attempt(() => { ({ key: c } = { get key() { return create("c"); } }); }), c);
console.log(attempt(() => { d = (() => { throw "the value comes first"; })(); }));

function assign(isMissing) { hot = isMissing ? create("hot") : 1; }
create("hot");
for (let i = 0; i < 20000; i++) assign(false);
delete globalThis.hot;
console.log(attempt(() => assign(true)), attempt(() => assign(true)));
