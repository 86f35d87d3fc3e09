// Live iterators keep their places while a map grows, compacts and is cleared, as they would in a plain list.
var seed = 3, wrong = 0, visited = 0;
function random(n) { return (seed = (seed * 48271) % 2147483647) % n; }
var objects = Array.from({ length: 300 }, () => ({}));
var keyOf = (n) => [n, n + 0.5, "key" + n, BigInt(n), objects[n]][n % 5];
for (var range of [5, 12, 40, 300]) {
  var map = new Map(), list = [], readers = [];
  for (var step = 0; step < 12000; step++) {
    var key = keyOf(random(range)), position = list.lastIndexOf(key), action = random(1000);
    if (map.has(key) !== position >= 0) wrong++;
    if (action < 2) map.clear(), list.fill(null);
    else if (action < 6) map = new Map(map), readers = [];
    else if (action < (step & 1024 ? 200 : 600)) map.set(key, step), position < 0 && list.push(key);
    else if (action < 800) map.delete(key), position >= 0 && (list[position] = null);
    else {
      var slot = random(8), reader = (readers[slot] ??= { keys: map.keys(), position: 0 });
      while (list[reader.position] === null) reader.position++;
      var result = reader.keys.next();
      if (result.value !== list[reader.position++]) wrong++;
      if (result.done) readers[slot] = undefined; else visited++;
    }
  }
}
console.log("wrong " + wrong + " visited " + visited);
