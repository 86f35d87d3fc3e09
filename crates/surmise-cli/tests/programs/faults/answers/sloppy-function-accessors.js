function attempt(label, f) { try { console.log(label, f()); } catch (e) { console.log(label, e.name); } }
function plain() {}
attempt("assignment is ignored", () => { "use strict"; plain.caller = plain.arguments = 1; return [plain.caller, plain.arguments, Reflect.ownKeys(plain).length].join(); });
attempt("by a computed key", () => ["caller", "arguments"].map((key) => Reflect.get(plain, key) === null).join());
attempt("made at run time", () => Function().caller);
const others = { arrow: () => {}, method() {}, *generator() {}, bound: plain.bind(), native: Math.max, class: class {}, heir: Object.create(plain) };
for (const [label, other] of Object.entries(others)) attempt(label, () => other.caller);
// One site sees both kinds, which share a shape.
const read = (f) => { try { return f.arguments; } catch { return "throws"; } };
console.log([plain, function () { "use strict"; }, function () {}, plain].map(read).map(String).join());
