// One null among the numbers changes how the whole array is stored.
function readings(count) {
  const values = [];
  for (let i = 0; i < count; i++) values.push(i + 0.5);
  values[count - 1] = null; // finding: mixed-array
  return values;
}
function total(values) {
  let sum = 0;
  for (let i = 0; i < values.length - 1; i++) sum += values[i]; // finding: mixed-array
  return sum;
}
const values = readings(5000);
let sum = 0;
for (let i = 0; i < 10000; i++) sum += total(values);
console.log(sum);
