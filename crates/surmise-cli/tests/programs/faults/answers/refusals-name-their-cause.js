"use strict";
function cause(f) { try { f(); } catch (error) { console.log(error.message); } }
const through = (home, receiver) => ({ __proto__: home, put() { super.x = 1; } }).put.call(receiver);
cause(() => through({}, Object.defineProperty({}, "x", { value: 0 })));
cause(() => through({}, { get x() { return 0; } }));
cause(() => through({}, Object.preventExtensions({})));
cause(() => through({}, 5));
cause(() => through(Object.freeze({ x: 0 }), {}));
cause(() => { Object("text")[0] = "n"; });
cause(() => { Object.create(Object("text")).length = 1; });
cause(() => { "text".length = 1; });
cause(() => { Object.create(new Proxy({}, { set: () => false })).x = 1; });
cause(() => Object.defineProperty(new Proxy({}, { defineProperty: () => false }), "x", {}));
cause(() => { Object.defineProperty([], "length", { writable: false })[0] = 1; });
cause(() => { Object.seal([1]).length = 0; });
cause(() => Object.defineProperty(new Uint8Array(1), 5, { value: 1 }));
cause(() => Object.defineProperty(Object.preventExtensions(Object("text")), 0, { value: "n" }));
