// One answer for each rule that everyday formatting does not reach.
const noon = Date.UTC(2024, 2, 20, 12), day = 864e5, n = "numeric";
const date = (locale, options) => new Intl.DateTimeFormat(locale, { timeZone: "UTC", ...options });
const zone = (locale, timeZone, timeZoneName, time = noon) =>
  date(locale, { timeZone, timeZoneName }).formatToParts(time).find((part) => part.type === "timeZoneName").value;
const number = (locale, options) => new Intl.NumberFormat(locale, options);
const answers = [
  date("he-u-ca-hebrew", { dateStyle: "long" }).format(noon),
  date("zh-u-ca-chinese", { dateStyle: "full" }).format(Date.UTC(2023, 3, 12)),
  date("ja-u-ca-japanese", { dateStyle: "long" }).format(Date.UTC(2019, 5, 1)),
  date("haw", { dateStyle: "short" }).format(noon),
  date("fa", { dateStyle: "full" }).format(noon),
  date("th", { year: n }).format(noon),
  date("en", { era: "long", year: n }).format(-1e14),
  date("en", { hour: n, dayPeriod: "long" }).format(noon),
  date("es", { hour: n, dayPeriod: "long", hour12: true }).format(noon + 3 * 36e5),
  date("de", { minute: n, second: n, fractionalSecondDigits: 2 }).format(noon + 987),
  date("en", { weekday: "short", hour: n, hourCycle: "h24" }).format(noon + day / 2),
  date("en", { month: "long", day: n }).formatRange(noon, noon + 400 * day),
  date("en", { hour: n, minute: n }).formatRange(noon, noon + day),
  date("fr", { dateStyle: "long", timeStyle: "short" }).formatRange(noon, noon + 6e4),
  date("fi", { year: n, month: n }).formatRange(noon, noon + 40 * day).replaceAll(/\s/g, ""),
  zone("en", "America/Los_Angeles", "short"),
  zone("en", "Europe/Dublin", "long", noon + 100 * day),
  zone("de", "Asia/Calcutta", "shortGeneric"),
  zone("en", "America/Phoenix", "longGeneric"),
  zone("fr", "-03:30", "longOffset"),
  zone("en", "Europe/Amsterdam", "long", -3e12).slice(0, 3),
  number("fr", { notation: "compact", compactDisplay: "long" }).format(1000),
  number("en", { notation: "compact" }).format(999999),
  number("ja", { notation: "compact", style: "currency", currency: "JPY" }).format(123456789),
  number("en", { style: "currency", currency: "CHF", roundingIncrement: 5 }).format("1.025"),
  number("es").format(1234),
  number("en-IN").format(10n ** 25n),
  number("ar", { style: "unit", unit: "day", unitDisplay: "long" }).format(2),
  number("de", { style: "unit", unit: "liter-per-hour", unitDisplay: "long" }).format(3),
  number("en", { style: "currency", currency: "USD" }).formatRange(3, 5),
  number("ru", { style: "unit", unit: "meter", unitDisplay: "long" }).formatRange(1, 5),
  number("en", { maximumFractionDigits: 0 }).formatRange(2.9, 3.1),
  new Intl.ListFormat("es").format(["agua", "hielo", "hilo"]),
  new Intl.ListFormat("he").format(["א", "B"]),
  new Intl.DurationFormat("fi", { style: "digital" }).format({ hours: 1, seconds: 5, milliseconds: 50 }),
  new Intl.DisplayNames("en", { type: "language" }).of("zh-Hant-MM"),
  new Intl.PluralRules("gv").select(20),
  ["z", "ö", "oe", "of"].sort(new Intl.Collator("de-u-co-phonebk").compare).join(),
  new Intl.Locale("und-u-ca-islamicc").maximize().toString(),
];
for (const answer of answers) console.log(answer);
