// The parser guesses each key from earlier objects. Texts are checked by writing them back.
let seed = 7, wrong = 0;
const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
const names = ["a", "ab", "a\"", "é", "名", "sixteen_letters_", "sixteen_letters_and_more", "x".repeat(70), "", "__proto__", "7", "0"];
function make(depth) {
  if (depth === 0 || random(4) === 0) return [random(10 ** random(10)), -random(99), "text".repeat(random(9)), null, 0.25][random(5)];
  const count = random(20) ? random(5) : 90, members = Array.from({ length: count }, () => make(count > 9 ? 0 : depth - 1));
  return random(3) ? Object.fromEntries(members.map((it) => [random(9) ? names[random(names.length)] : `k${random(4000)}`, it])) : members;
}
for (let round = 0; round < 1500; round++) {
  const value = make(round % 100 ? 4 : 8), text = JSON.stringify(value);
  const spaced = round % 3 ? text : JSON.stringify(value, null, 1).replaceAll('": ', '" :').replaceAll('"ab"', '"\\u0061b"');
  if (JSON.stringify(JSON.parse(spaced, round % 5 ? undefined : (_, it) => it)) !== text) wrong++;
}
console.log(wrong, "wrong");
for (const text of ['{"a":1,"ab":2,"a":3}', '{"a":1,"ab":2,"a":4}', '{"a":1,"ab"', '{"a":1,"ab"2}', '{"a":1,"ab":2]']) {
  try { console.log(JSON.stringify(JSON.parse(text))); } catch (error) { console.log(error.name); }
}
let digits = 0;
for (let n = 1; n < 2 ** 31; n = n * 1.01 + 1 | 0 || 2 ** 31) { if (n < 0) break; digits += Number(JSON.stringify(n)) !== n || Number(`${n}`) !== n; }
console.log(digits, JSON.stringify([0, 9, 10, 9999, 10000, 99999999, 100000000, -1]));
