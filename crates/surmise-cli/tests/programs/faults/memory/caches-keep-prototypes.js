// flags: --max-heap 64MB
// Neither a cache nor compiled code keeps a class alive, with what its methods captured.
const readers = [];
let total = 0;
for (let i = 0; i < 200; i++) {
  const read = Function('object', 'Class', 'return object.size() + object.length + (object instanceof Class) + new Class().size() + ' + i);
  const big = new Array(1e5).fill(i);
  class Holder { size() { return big.length; } get length() { return big[0]; } }
  for (let call = 0; call < 3000; call++) total += read(new Holder(), Holder);
  readers.push(read);
}
console.log(readers.length, total);
