// `multipart/form-data`: https://html.spec.whatwg.org/#multipart-form-data

const { copyOf, encodeUtf8, decode, fromLatin1, newDecoder, original, toLatin1 } = require("../natives.js");
const {
  TypeError, append, charAt, each, indexOf, replaceAll, slice, split, startsWith, toLowerCase, trim,
} = require("../intrinsics.js");
const { unwrap } = require("../webidl.js");
const { concatenate } = require("../encoding.js");
const { FileState, newFile, withLineFeeds } = require("../file/blob.js");

const random = original("Math.random");
const utf8 = newDecoder("utf-8", false, true);

/** What could end a quoted name, and what stands for each. */
const ESCAPES = [
  ["\n", "%0A"],
  ["\r", "%0D"],
  ['"', "%22"],
];

/** @param {string} text @param {0 | 1} from */
function swapEscapes(text, from) {
  each(ESCAPES, (pair) => (text = replaceAll(text, pair[from], pair[1 - from])));
  return text;
}

/** @param {string} text */
const withNetworkBreaks = (text) => replaceAll(withLineFeeds(text), "\n", "\r\n");

/** @param {any[]} pairs */
function encodeMultipart(pairs) {
  /** @type {{ head: string, bytes: Uint8Array }[]} */
  const parts = [];
  for (let index = 0; index < pairs.length; index += 2) {
    const value = pairs[index + 1];
    const head = `Content-Disposition: form-data; name="${swapEscapes(withNetworkBreaks(pairs[index]), 0)}"`;
    if (typeof value === "string") {
      append(parts, { head, bytes: encodeUtf8(withNetworkBreaks(value)) });
    } else {
      const { name, type, bytes } = unwrap(value, FileState);
      const disposition = `${head}; filename="${swapEscapes(name, 0)}"`;
      append(parts, { head: `${disposition}\r\nContent-Type: ${type || "application/octet-stream"}`, bytes });
    }
  }
  const boundary = boundaryFor(parts);
  /** @type {Uint8Array[]} */
  const chunks = [];
  const lineBreak = encodeUtf8("\r\n");
  each(parts, ({ head, bytes }) => {
    append(chunks, encodeUtf8(`--${boundary}\r\n${head}\r\n\r\n`));
    append(chunks, bytes);
    append(chunks, lineBreak);
  });
  append(chunks, encodeUtf8(`--${boundary}--\r\n`));
  return { bytes: concatenate(chunks), type: `multipart/form-data; boundary=${boundary}` };
}

/** One that is in no part, since `Math.random` can be foreseen. @param {{ bytes: Uint8Array }[]} parts */
function boundaryFor(parts) {
  for (;;) {
    const boundary = `----formdata-${(random() * 1e9) | 0}${(random() * 1e9) | 0}`;
    let isFree = true;
    each(parts, ({ bytes }) => (isFree &&= indexOf(toLatin1(bytes), boundary) < 0));
    if (isFree) return boundary;
  }
}

const malformed = () => new TypeError("The body is not valid multipart/form-data");

/** A parameter of a `Content-Disposition`, or undefined. @param {string} header @param {string} wanted */
function parameterOf(header, wanted) {
  for (let at = indexOf(header, ";"), equals; at >= 0 && (equals = indexOf(header, "=", at)) >= 0;) {
    const isQuoted = charAt(header, equals + 1) === '"';
    const start = equals + (isQuoted ? 2 : 1);
    const end = indexOf(header, isQuoted ? '"' : ";", start);
    if (isQuoted && end < 0) throw malformed();
    if (toLowerCase(trim(slice(header, at + 1, equals))) === wanted) {
      return swapEscapes(decode(utf8, fromLatin1(slice(header, start, end < 0 ? undefined : end)), false), 1);
    }
    at = end < 0 ? end : indexOf(header, ";", end);
  }
}

/**
 * The value of a header among `lines`, or undefined.
 * @param {string[]} lines @param {string} start Its name and colon.
 */
function headerOf(lines, start) {
  for (let index = 0; index < lines.length; index++) {
    if (toLowerCase(slice(lines[index], 0, start.length)) === start) return trim(slice(lines[index], start.length));
  }
}

/** Names and values in turn. @param {Uint8Array} bytes @param {string | undefined} boundary */
function parseMultipart(bytes, boundary) {
  if (!boundary) throw new TypeError("The Content-Type names no boundary");
  const text = toLatin1(bytes);
  const delimiter = `\r\n--${boundary}`;
  /** @type {any[]} */
  const pairs = [];
  // The first delimiter needs no line before it.
  let at = startsWith(text, `--${boundary}`) ? -2 : indexOf(text, delimiter);
  if (at === -1) throw malformed();
  while (!startsWith(text, "--", (at += delimiter.length))) {
    const headEnd = indexOf(text, "\r\n\r\n", at);
    const end = indexOf(text, delimiter, headEnd + 2);
    if (headEnd < 0 || end < 0) throw malformed();
    const lines = split(slice(text, at, headEnd), "\r\n");
    const disposition = headerOf(lines, "content-disposition:") ?? "";
    const name = parameterOf(disposition, "name");
    if (trim(lines[0]) !== "" || !startsWith(toLowerCase(disposition), "form-data") || name === undefined)
      throw malformed();
    const filename = parameterOf(disposition, "filename");
    const content = copyOf(bytes, headEnd + 4, end);
    const type = headerOf(lines, "content-type:") ?? "text/plain";
    append(pairs, name);
    append(pairs, filename === undefined ? decode(utf8, content, false) : newFile(content, type, filename));
    at = end;
  }
  return pairs;
}

module.exports = { encodeMultipart, parseMultipart };
