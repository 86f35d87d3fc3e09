const shared = new DataView(new ArrayBuffer(16));
function subject(view, at) {
  "never inline";
  return view.getUint16(at);
}
for (let i = 0; i < 5000; i++) subject(shared, i & 7);
