// A sloppy function's `caller` is the very closure that called it, wherever the optimizer has put that frame.
function who() { return who.caller; }
function count(label, test) {
  let right = 0;
  for (let i = 0; i < 3000; i++) right += test(i);
  console.log(label, right);
}

function direct() { return who(); }
count("inlined", () => direct() === direct);
function strict() { "use strict"; return who(); }
count("strict", () => strict() === null);

const closures = [1, 2, 3].map((n) => function () { return n && who(); });
count("one of many closures", (i) => closures[i % 3]() === closures[i % 3]);

// Too many shapes to inline, so the getter is called from the runtime.
const holders = Array.from({ length: 12 }, (_, i) => Object.defineProperty({ ["p" + i]: i }, "who", { get: who }));
const readers = [1, 2, 3].map((n) => function (holder) { return n && holder.who; });
count("through a getter", (i) => readers[i % 3](holders[i % 12]) === readers[i % 3]);

// Nothing but `caller` lets this closure escape, and calling it must change the frame's own variable.
let isAsked = false;
function meddle() {
  "never inline";
  if (isAsked) {
    const first = meddle.caller;
    for (let i = 0; i < 2000; i++) [i, {}];
    if (first === meddle.caller) first(10);
  }
}
function local(start) {
  let total = start;
  const add = function (n) {
    total += n;
    if (n == 1) meddle();
  };
  add(1);
  return total;
}
count("closure that was never allocated", (i) => {
  isAsked = i % 1000 == 999;
  return local(i) === i + (isAsked ? 11 : 1);
});

const twins = [1, 2].map((n) => function (other) { return n && other.caller; });
count("another closure of the same code", (i) => twins[i & 1](twins[1 - (i & 1)]) === null);

function outer() { return inner(); }
function inner() { return outer.caller; }
count("further up", function test() { return outer() === test; });
function recurse(n) { return n ? recurse(n - 1) : recurse.caller; }
count("innermost call", () => recurse(2) === recurse);
function forwarding() { return [who.call(), who.apply(), who.bind()(), eval("who()")]; }
count("forwarded", () => forwarding().every((caller) => caller === forwarding));
console.log(who(), who.caller, who.arguments);
