// A huge map is compacted and reindexed bit by bit, and a huge array grows in place. Iterators keep their places meanwhile.
let seed = 7, next = 0, digest = 0;
const random = bound => ((seed = (Math.imul(seed, 1103515245) + 12345) | 0) >>> 8) % bound;
const note = value => { digest = (Math.imul(digest, 31) + (value ?? -1)) | 0; };
const keyOf = id => (id % 3 ? id : 'k' + id);
const map = new Map(), log = [];
const iterators = [map.values(), map.values(), map.values()];
function round(adds, deletes) {
  for (let i = 0; i < adds; i++) map.set(keyOf(next), next++);
  for (let i = 0; i < deletes; i++) note(+map.delete(i & 1 ? map.keys().next().value : keyOf(next - random(60000))));
  note(map.get(keyOf(random(next + 1))));
  const at = random(3);
  for (let i = 0; i <= at * 4; i++) note(iterators[at].next().value);
  if (random(900) === 0) iterators[at] = map.values();
  for (let i = 0; i < 40; i++) log.push({ next });
}
for (let i = 0; i < 3000; i++) round(30, 4);
for (let i = 0; i < 9000; i++) round(16, 24);
while (map.size > 10) round(1, 40);
for (let i = 0; i < 4000; i++) round(30, 1);
for (const value of new Map(map).values()) note(value);
for (const entry of log) note(entry.next);
console.log(map.size, log.length, digest);
