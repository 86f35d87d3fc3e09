// Random method calls do the same to an array of any elements kind as to a proxy for one, which has no fast path.
var seed = 1;
function random(n) { return (seed = (seed * 48271) % 2147483647) % n; }
var palettes = [[0, 1, 2, -7, 10], [0, 1, 2.5, -0, NaN], [1, "a", "1", undefined, null, 1n, 0.5, [3, , 4]]];
function item() { var palette = palettes[random(4) ? kind : random(3)]; return palette[random(palette.length)]; }
function show(value) {
  if (!Array.isArray(value)) return Object.is(value, -0) ? "-0" : typeof value + String(value);
  return "[" + value.length + ":" + Object.keys(value).map((key) => key + "=" + show(value[key])) + "]";
}
var at = () => random(50) - 25, items = () => Array.from({ length: random(4) }, item);
var calls = {
  push: items, unshift: items, concat: items, pop: () => [], shift: () => [], reverse: () => [], sort: () => [],
  flat: () => [], toReversed: () => [], toSorted: () => [], join: () => [["", "-"][random(2)]], at: () => [at()],
  splice: () => [at(), random(4), ...items()], toSpliced: () => [at(), random(4), ...items()], slice: () => [at(), at()],
  fill: () => [item(), at(), at()].slice(0, 1 + random(3)), copyWithin: () => [at(), at(), at()],
  indexOf: () => [item(), at()], lastIndexOf: () => [item(), at()], includes: () => [item(), at()],
  map: () => [(value, index) => index / 2], filter: () => [Boolean], reduceRight: () => [(a, b, index) => a + index, ""],
};
var names = Object.keys(calls), kind, mismatches = 0, digest = 0;
for (var round = 0; round < 300; round++) {
  kind = round % 3;
  var array = [], twin = new Proxy([], {}), holey = random(2);
  for (var i = random(40); i > 0; i--) if (holey && !random(3)) array.length++, twin.length++; else twin.push(array[array.length] = item());
  // An element that is not enumerable for a moment leaves the array sparse.
  if (!random(4) && 0 in array) for (var enumerable of [false, true]) Object.defineProperty(array, 0, { enumerable });
  for (var step = 0; step < 12; step++) {
    var name = names[random(names.length)], args = calls[name]();
    var fast = show(array[name](...args)) + show(array), generic = show(twin[name](...args)) + show(twin);
    if (fast !== generic && mismatches++ < 3) console.log(name + show(args) + ": " + fast + " is not " + generic);
    for (var i = 0; i < fast.length; i++) digest = (digest * 31 + fast.charCodeAt(i)) | 0;
  }
}
console.log("mismatches " + mismatches + " digest " + digest);
