// Builds the page from the embedded report. The program's text only ever goes into text nodes.
"use strict";

/**
 * @typedef {{file: string, line: number}} Line
 * @typedef {Line & {function: string, excerpt: string, label: string}} Place
 * @typedef {{code: string, message: string, suggestion: string, time_us: number, slow: Place[], causes: Place[]}} Finding
 * @typedef {Line & {pass: string, outcome: string, code: string, message: string}} Remark
 * @typedef {Line & {name: string, time_us: Record<string, number>, never_optimized: string | null,
 *   events: (Remark & {at_us: number})[], inlining: (Remark & {depth: number})[], decisions: Remark[],
 *   listings: Record<string, string>}} Story
 * @typedef {{total_us: number, time_us: Record<string, number>, findings: Finding[], functions: Story[],
 *   lines: (Line & {time_us: number})[], warnings: string[], sources: {file: string, lines: [number, string][]}[]}} Explanation
 * @typedef {Node | string} Child
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Explanation} */
const report = JSON.parse(byId("report").textContent ?? "");
const fileNumbers = new Map(report.sources.map(({ file }, index) => [file, index]));

/** @param {string} tag @param {string} className @param {Child[]} children */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** A disclosure whose content is built when it first opens. @param {Child[]} title @param {() => Child[]} content */
function fold(title, content) {
  const details = make("details", "", make("summary", "", ...title));
  details.addEventListener("toggle", () => content().forEach((child) => details.append(child)), { once: true });
  return details;
}

/** @param {number} time */
const milliseconds = (time) => `${(time / 1000).toFixed(1)} ms`;
/** @param {number} time */
const share = (time) => Math.min(1, time / Math.max(1, report.total_us));
/** @param {number} time */
const cost = (time) => `${milliseconds(time)} (${Math.round(share(time) * 100)}%)`;
/** @param {Record<string, number>} times */
const parts = (times) =>
  Object.entries(times).filter(([, time]) => time > 0).sort((a, b) => b[1] - a[1]).map(([name, time]) => `${name} ${cost(time)}`).join(", ");
/** @param {Line} at */
const anchor = (at) => `f${fileNumbers.get(at.file)}-${at.line}`;

/** @param {Line} at */
function link(at, text = `${at.file}:${at.line}`) {
  const element = make("a", "", text);
  if (fileNumbers.has(at.file)) element.setAttribute("href", `#${anchor(at)}`);
  return element;
}

/** @param {Remark} remark */
const tone = (remark) => (remark.outcome === "info" ? remark.pass : remark.outcome);

/** @param {Remark} remark */
function remarkLine(remark, depth = 0) {
  const line = make("p", "", link(remark), " ", make("b", tone(remark), remark.code), ` ${remark.message}`);
  line.style.paddingLeft = `${depth * 1.5}rem`;
  return line;
}

/** @param {Finding} finding @param {number} index */
function findingCard(finding, index) {
  /** @param {string} role @param {Place[]} places */
  const show = (role, places) =>
    places.flatMap((place) => [
      make("p", "", make("b", "", role), " ", link(place), ` in ${place.function}: ${place.label}`),
      place.excerpt && make("pre", "", place.excerpt),
    ]);
  return make(
    "article",
    "",
    make("h3", "", `${index + 1}. ${finding.code}: affects ${cost(finding.time_us)}`),
    make("p", "", finding.message),
    ...show("Slow", finding.slow),
    ...show("Cause", finding.causes),
    make("p", "", make("b", "", "Change"), ` ${finding.suggestion}`),
  );
}

/** @param {Story} story */
function lane(story) {
  const marks = story.events.map((event) => {
    const mark = link(event, event.pass === "deopt" ? "×" : event.code === "baseline" ? "○" : "●");
    mark.className = tone(event);
    mark.title = mark.ariaLabel = `${milliseconds(event.at_us)}: ${event.message}`;
    mark.style.left = `${share(event.at_us) * 100}%`;
    // The function's own entry lists the same events for the keyboard.
    mark.tabIndex = -1;
    return mark;
  });
  return make("div", "lane", make("span", "", story.name), make("div", "track", ...marks));
}

/** Links the lines of a listing that name their source. @param {string} text */
function listing(text) {
  const element = make("pre", "");
  for (const piece of text.split(/^( *; .* at .+:\d+:\d+)$/m)) {
    const at = /^ *; .* at (.+):(\d+):\d+$/.exec(piece);
    element.append(at ? link({ file: at[1], line: Number(at[2]) }, piece) : piece);
  }
  return element;
}

/** @param {Story} story */
function storyFold(story) {
  /** @param {string} title @param {Child[]} lines */
  const section = (title, lines) => (lines.length > 0 ? [make("h3", "", title), ...lines] : []);
  return fold([make("b", "", story.name), ` ${parts(story.time_us)}`], () => [
    make("p", "", link(story), ` ${story.never_optimized ?? ""}`),
    ...section("Compilations and deoptimizations", story.events.map((event) => remarkLine(event))),
    ...section("Inlining in the latest optimized code", story.inlining.map((call) => remarkLine(call, call.depth))),
    ...section("Checks, loads and allocations in that code", story.decisions.map((decision) => remarkLine(decision))),
    ...section("Listings", Object.entries(story.listings).map(([form, text]) => fold([form], () => [listing(text)]))),
  ]);
}

function showSources() {
  const heat = new Map(report.lines.map((line) => [anchor(line), line.time_us]));
  /** @type {Map<string, Remark[]>} */
  const margins = new Map();
  for (const remark of report.functions.flatMap((story) => [...story.events, ...story.inlining, ...story.decisions])) {
    margins.set(anchor(remark), [...(margins.get(anchor(remark)) ?? []), remark]);
  }
  for (const { file, lines } of report.sources) {
    const table = make("table", "");
    lines.forEach(([line, text], index) => {
      const id = anchor({ file, line });
      const time = heat.get(id) ?? 0;
      const remarks = margins.get(id) ?? [];
      const codes = [...new Map(remarks.map((remark) => [remark.code, tone(remark)]))];
      const title = codes.map(([code, className]) => make("span", className, `${code} `));
      const row = make(
        "tr",
        index > 0 && lines[index - 1][0] !== line - 1 ? "gap" : "",
        make("td", "number", time > 0 ? milliseconds(time) : ""),
        make("td", "number", String(line)),
        make("td", "code", text),
        make("td", "margin", codes.length > 0 ? fold(title, () => remarks.map((remark) => remarkLine(remark))) : ""),
      );
      row.id = id;
      if (time > 0) row.style.background = `rgb(255 110 0 / ${Math.sqrt(share(time)) * 0.3})`;
      table.append(row);
    });
    byId("source").append(make("h3", "", file), table);
  }
}

byId("summary").append(
  make("p", "", `${milliseconds(report.total_us)}: ${parts(report.time_us)}`),
  ...report.warnings.map((warning) => make("p", "missed", `Warning: ${warning}`)),
);
byId("findings").append(...(report.findings.length > 0 ? report.findings.map(findingCard) : ["No findings."]));
byId("timeline").append(
  make("p", "", `From 0 to ${milliseconds(report.total_us)}. ○ baseline, ● optimized, × deoptimized.`),
  ...report.functions.filter((story) => story.events.length > 0).map(lane),
);
byId("functions").append(...report.functions.map(storyFold));
showSources();
