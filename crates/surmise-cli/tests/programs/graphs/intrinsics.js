function subject(o, x) {
  "never inline";
  return o.hasOwnProperty("a") && Number.isInteger(x) && !Object.is(x, -0) && Math.clz32(x);
}
for (let i = 0; i < 5000; i++) subject({ a: 1 }, i);
