// flags: --max-heap 64MB
// A queue of 100 jobs. A live pointer must not pin the dead node that lies just before its target, and so every later node.
function setup() { const q = { head: null, tail: null }; q.head = q.tail = { next: null, job: null }; for (let i = 0; i < 100; i++) push(q, i); return q; }
function push(q, i) { q.tail = q.tail.next = { next: null, job: [i, i, i, i] }; }
function pop(q) { q.head = q.head.next; return q.head.job[0]; }
const q = setup();
let sum = 0;
function batch() { for (let i = 0; i < 1000; i++) { push(q, i); sum += pop(q); } }
let r=0;(function tick(){batch();batch();batch();batch();batch();if(++r<1000)setTimeout(tick,0);else console.log(sum)})()
