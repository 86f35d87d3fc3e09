// The milliseconds for 100,000 uses of each common part of Intl: the best of three rounds. It runs in any engine.
const COUNT = 100_000;
const ROUNDS = 3;

let seed = 1;
/** @param {number} limit */
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

/** @param {string} syllables */
function inventNames(syllables) {
  const parts = syllables.split(" ");
  const word = () => {
    const text = Array.from({ length: 2 + below(2) }, () => parts[below(parts.length)]).join("");
    return text[0].toUpperCase() + text.slice(1);
  };
  return Array.from({ length: COUNT }, () => [word(), word()].join(" "));
}

const plain = inventNames("an ber cha do el fi gu han is jo ka li mar no ol pe qui ro sa ti ul ve wil ya zo");
const accented = inventNames("an bér cha dø el fi gü han is jo ka łi mar ño öl pe qui ro ša ti ul ve wil ya żo");
const cyrillic = inventNames("ан бер ва го ди ев жу зо ил ка ло ми на ол пе ро са ти ул фе ха чи ша юр яр");
const numbers = Array.from({ length: COUNT }, () => below(1e9) / 1000);
const dates = Array.from({ length: COUNT }, () => new Date(below(2e9) * 1000));

/** @type {Intl.NumberFormatOptions} */
const euros = { style: "currency", currency: "EUR" };
/** @type {Intl.DateTimeFormatOptions} */
const berlin = { dateStyle: "medium", timeStyle: "short", timeZone: "Europe/Berlin" };

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} format
 */
const formatAll = (items, format) => items.reduce((length, item) => length + format(item).length, 0);

/** @type {Record<string, () => unknown>} */
const jobs = {
  "Collator, ASCII names": () => [...plain].sort(new Intl.Collator("en").compare),
  "Collator, accented names": () => [...accented].sort(new Intl.Collator("de").compare),
  "Collator, Cyrillic names": () => [...cyrillic].sort(new Intl.Collator("ru").compare),
  "Collator in an arrow function": () => {
    const collator = new Intl.Collator("de");
    return [...accented].sort((a, b) => collator.compare(a, b));
  },
  "localeCompare, ASCII names": () => [...plain].sort((a, b) => a.localeCompare(b)),
  "localeCompare, accented names": () => [...accented].sort((a, b) => a.localeCompare(b, "de")),
  "NumberFormat": () => formatAll(numbers, new Intl.NumberFormat("en").format),
  "NumberFormat, currency": () => formatAll(numbers, new Intl.NumberFormat("de", euros).format),
  "Number toLocaleString": () => formatAll(numbers, (number) => number.toLocaleString()),
  "Number toLocaleString, options": () => formatAll(numbers, (number) => number.toLocaleString("de", euros)),
  "DateTimeFormat": () => formatAll(dates, new Intl.DateTimeFormat("en").format),
  "DateTimeFormat, time zone": () => formatAll(dates, new Intl.DateTimeFormat("de", berlin).format),
  "Date toLocaleString": () => formatAll(dates, (date) => date.toLocaleString()),
  "Date toLocaleString, options": () => formatAll(dates, (date) => date.toLocaleString("de", berlin)),
};

for (const [name, job] of Object.entries(jobs)) {
  let best = Infinity;
  // A job that takes over a second has warmed up within its first round.
  for (let round = 0; round < ROUNDS && (round === 0 || best < 1000); round++) {
    const start = performance.now();
    job();
    best = Math.min(best, performance.now() - start);
  }
  console.log(name.padEnd(34), best.toFixed(1).padStart(8));
}
