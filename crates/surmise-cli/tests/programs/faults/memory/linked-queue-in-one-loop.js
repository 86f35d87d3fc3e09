// flags: --max-heap 64MB
// A queue of 100 jobs. No stale word in a native frame under the loop may pin a dead node, and so every later node.
function setup() { const q = { head: null, tail: null }; q.head = q.tail = { next: null, job: null }; for (let i = 0; i < 100; i++) push(q, i); return q; }
function push(q, i) { q.tail = q.tail.next = { next: null, job: [i, i, i, i] }; }
function pop(q) { q.head = q.head.next; return q.head.job[0]; }
const q = setup();
let sum = 0;
function batch() { for (let i = 0; i < 1000; i++) { push(q, i); sum += pop(q); } }
for (let r = 0; r < 5000; r++) batch();
console.log(sum);
