// flags: --max-heap 8MB
// The generator takes every poll that follows a collection. The frames through which the loop resumes it must still lose
// the node that an early store left in them.
function* chain(length) {
  let node = { next: null, job: null };
  for (let i = 0; i < length; i++) {
    node = node.next = { next: null, job: "x".repeat(300) + i };
    for (let wait = 0; wait < 20; wait++);
    yield node;
  }
}
let last = null;
Promise.resolve().then(() => {
  for (const node of chain(60000)) last = node;
  console.log(last.job.slice(300));
});
