// One call of one loop loses its code again and again, and must not go deeper into the stack for it.
function depth() {
  try { return depth() + 1; } catch { return 0; }
}
let target = () => 0;
function churn(turns) {
  let sum = 0, value = 1;
  for (let i = 0; i < turns; i++) {
    switch (i >> 15) {
      case 1: sum += 1; break;
      case 2: value = 1.5; break;
      case 3: sum += "ab".length; break;
      case 4: value = "2"; break;
      case 5: sum -= 2; break;
      case 6: value = null; break;
    }
    if ((i & 0x7fff) === 0x7fff) target = new Function(`return ${i >> 15}`);
    sum += value * 2 + target();
  }
  return [sum, depth() > 1000];
}
console.log(churn(12 << 15).join());
