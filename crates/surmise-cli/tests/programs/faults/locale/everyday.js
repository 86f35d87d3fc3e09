// What applications ask of Intl, one line for each answer.
const locales = "en-US en-GB en-IN de-DE fr-FR es-ES pt-BR ru-RU ja-JP zh-CN ar-EG tr-TR".split(" ");
const moment = new Date(Date.UTC(2024, 2, 5, 14, 7, 9)), later = new Date(Date.UTC(2024, 2, 8, 9, 0));
const number = (options, value) => (locale) => new Intl.NumberFormat(locale, options).format(value);
const date = (options) => (locale) => new Intl.DateTimeFormat(locale, { timeZone: "Europe/Berlin", ...options }).format(moment);
const sorted = (options, words) => (locale) => words.toSorted(new Intl.Collator(locale, options).compare).join(" ");
const asks = {
  decimal: number({}, -1234567.891),
  digits: number({ minimumFractionDigits: 2, maximumFractionDigits: 2 }, 0.305),
  percent: number({ style: "percent", maximumFractionDigits: 1 }, 0.4567),
  euros: number({ style: "currency", currency: "EUR" }, -1234.5),
  yen: number({ style: "currency", currency: "JPY" }, 1234.5),
  accounting: number({ style: "currency", currency: "USD", currencySign: "accounting" }, -5),
  "currency-name": number({ style: "currency", currency: "USD", currencyDisplay: "name" }, 2),
  compact: number({ notation: "compact" }, 1234567),
  "compact-long": number({ notation: "compact", compactDisplay: "long" }, 25000),
  scientific: number({ notation: "scientific" }, 0.000123),
  speed: number({ style: "unit", unit: "kilometer-per-hour" }, 88),
  size: number({ style: "unit", unit: "megabyte", unitDisplay: "long" }, 5),
  "number-range": (locale) => new Intl.NumberFormat(locale).formatRange(3, 1500),
  "number-parts": (locale) => new Intl.NumberFormat(locale, { style: "currency", currency: "EUR" }).formatToParts(-12345.6).map((part) => part.type).join(),
  date: date({}),
  "date-short": date({ dateStyle: "short" }),
  "date-full": date({ dateStyle: "full" }),
  "date-and-time": date({ dateStyle: "medium", timeStyle: "short" }),
  "month-and-day": date({ month: "long", day: "numeric" }),
  "month-and-year": date({ year: "numeric", month: "short" }),
  weekday: date({ weekday: "long" }),
  "two-digits": date({ year: "numeric", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit", second: "2-digit", hour12: false }),
  time: date({ hour: "numeric", minute: "2-digit" }),
  "zone-name": date({ hour: "numeric", timeZoneName: "long" }),
  "date-range": (locale) => new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeZone: "UTC" }).formatRange(moment, later),
  "to-locale-string": (locale) => moment.toLocaleString(locale, { timeZone: "Asia/Tokyo" }),
  yesterday: (locale) => new Intl.RelativeTimeFormat(locale, { numeric: "auto" }).format(-1, "day"),
  "in-weeks": (locale) => new Intl.RelativeTimeFormat(locale).format(3, "week"),
  duration: (locale) => new Intl.DurationFormat(locale, { style: "long" }).format({ hours: 1, minutes: 45 }),
  list: (locale) => new Intl.ListFormat(locale, { type: "disjunction" }).format(["A", "B", "C"]),
  plurals: (locale) => [0, 1, 2, 5, 21, 1.5].map((n) => new Intl.PluralRules(locale).select(n)).join(),
  ordinals: (locale) => [1, 2, 3, 11, 22].map((n) => new Intl.PluralRules(locale, { type: "ordinal" }).select(n)).join(),
  sort: sorted({}, ["zebra", "Äpfel", "apple", "Øl", "chata", "ñu", "nube", "ıs", "Is", "cz"]),
  "sort-numbers": sorted({ numeric: true, sensitivity: "base" }, ["file10", "File2", "file1"]),
  region: (locale) => new Intl.DisplayNames(locale, { type: "region" }).of("CH"),
  language: (locale) => new Intl.DisplayNames(locale, { type: "language" }).of("pt"),
  upper: (locale) => "istanbul straße".toLocaleUpperCase(locale),
  words: (locale) => [...new Intl.Segmenter(locale, { granularity: "word" }).segment("It's 3.5 km, isn't it?")].filter((s) => s.isWordLike).length,
  maximized: (locale) => new Intl.Locale(locale).maximize().toString(),
};
for (const locale of locales) {
  for (const [name, ask] of Object.entries(asks)) {
    let answer;
    try { answer = ask(locale); } catch (error) { answer = error.name; }
    console.log(locale, name, answer);
  }
}
