const add = (a, b) => a + b;
const forward = (...rest) => add(1, ...rest);
function subject(x) {
  "never inline";
  return forward(x);
}
for (let i = 0; i < 5000; i++) subject(i);
