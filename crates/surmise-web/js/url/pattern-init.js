// The components of a pattern or of a URL, given as a dictionary, and their normal forms.
// https://urlpattern.spec.whatwg.org/#canon-processing-for-init

const { changeUrl, parseUrl, urlPart } = require("../natives.js");
const {
  TypeError, charAt, create, each, filtered, includes, indexOf, slice, split, startsWith, toLowerCase,
} = require("../intrinsics.js");
const { excerpt, toDictionary, toUsvString } = require("../webidl.js");
const { PART, parseOrThrow } = require("./url.js");
const { escapePattern } = require("./pattern-syntax.js");

/** With no prototype. @typedef {Dictionary<string | undefined>} Init */
/** @typedef {import("../natives.js").UrlRecord} UrlRecord */

const COMPONENTS = ["protocol", "username", "password", "hostname", "port", "pathname", "search", "hash"];
const SPECIAL_SCHEMES = ["https", "http", "wss", "ws", "ftp", "file"];

/** Its parts are set, and read back in normal form. */
const SAMPLE = parseOrThrow("https://sample.invalid/");
/** No port is the default for its scheme. */
const PORTLESS = parseOrThrow("sample://sample.invalid/");

/** @param {any} value @returns {Init} */
function toInit(value) {
  const given = toDictionary(value, "The pattern");
  const init = create(null);
  each(["baseURL", "hash", "hostname", "password", "pathname", "port", "protocol", "search", "username"], (name) => {
    const member = given[name];
    if (member !== undefined) init[name] = toUsvString(member);
  });
  return init;
}

/** Without its delimiter. @param {UrlRecord} url @param {string} component */
function componentOf(url, component) {
  const text = urlPart(url, /** @type {Dictionary<number>} */ (PART)[component]);
  return component === "protocol"
    ? slice(text, 0, -1)
    : component === "search" || component === "hash"
      ? slice(text, 1)
      : text;
}

/** @param {string} component @param {string} text */
const invalid = (component, text) => new TypeError(`'${excerpt(text)}' is not a valid ${component}`);

/** @param {string} component @param {string} text @param {UrlRecord | undefined} url */
function readBack(component, text, url) {
  if (!url) throw invalid(component, text);
  return componentOf(url, component);
}

/** @param {keyof PART} component */
const bySetter =
  (component, lead = "", sample = SAMPLE) =>
  (/** @type {string} */ text) =>
    readBack(component, text, changeUrl(sample, PART[component], lead + text));

const rootedPath = bySetter("pathname");

/** The normal form of a piece of each component, which is not empty. @type {Dictionary<(text: string) => string>} */
const ENCODERS = {
  protocol: (text) => readBack("protocol", text, parseUrl(`${text}://sample.invalid/`)),
  username: bySetter("username"),
  password: bySetter("password"),
  hostname: bySetter("hostname"),
  port: bySetter("port", "", PORTLESS),
  // A piece from the middle gets a first segment that is no dot segment, and loses it again.
  pathname: (text) => (charAt(text, 0) === "/" ? rootedPath(text) : slice(rootedPath(`/-${text}`), 2)),
  search: bySetter("search", "?"),
  hash: bySetter("hash", "#"),
};

/** The marks keep spaces at the ends, and a slash at the start. @param {string} text */
const encodeOpaquePath = (text) =>
  slice(componentOf(parseOrThrow(`sample:-${split(split(text, "#")[0], "?")[0]}-`), "pathname"), 1, -1);

/** @param {string} text */
function encodeIpv6(text) {
  const lower = toLowerCase(text);
  for (let index = 0; index < lower.length; index++) {
    if (indexOf("0123456789abcdef[]:", charAt(lower, index)) < 0) throw invalid("IPv6 address", text);
  }
  return lower;
}

/** @param {string | undefined} protocol @param {string | undefined} port */
function isDefaultPort(protocol = "", port = "") {
  if (port === "" || !includes(SPECIAL_SCHEMES, protocol) || `${+port}` !== port) return false;
  const url = parseUrl(`${protocol}://sample.invalid:${port}/`);
  return url !== undefined && urlPart(url, PART.port) === "";
}

/**
 * What a base URL supplies: each component until the first that `init` has.
 * @param {Init} init @param {boolean} isPattern
 */
function inheritedBy(init, isPattern) {
  const hasCredentials = (/** @type {string} */ name) => name === "username" || name === "password";
  let isReached = false;
  let areCredentialsReached = isPattern || init.hostname !== undefined || init.port !== undefined;
  return filtered(COMPONENTS, (name) => {
    if (hasCredentials(name)) return !(areCredentialsReached ||= isReached || init[name] !== undefined);
    return !(isReached ||= init[name] !== undefined);
  });
}

/** @param {string} path @param {boolean} isPattern */
const isAbsolute = (path, isPattern) =>
  startsWith(path, "/") || (isPattern && (startsWith(path, "\\/") || startsWith(path, "{/")));

/**
 * Applies the base URL, and drops delimiters. Those of a URL are also put in normal form.
 * @param {Init} init @param {boolean} isPattern
 */
function resolveInit(init, isPattern) {
  /** @type {Init} */
  const result = create(null);
  const base = init.baseURL === undefined ? undefined : parseOrThrow(init.baseURL);
  /** @param {UrlRecord} url @param {string} name */
  const fromBase = (url, name) => (isPattern ? escapePattern(componentOf(url, name)) : componentOf(url, name));
  if (base) each(inheritedBy(init, isPattern), (name) => (result[name] = fromBase(base, name)));

  each(COMPONENTS, (name) => {
    let text = init[name];
    if (text === undefined) return;
    if (name === "protocol" && slice(text, -1) === ":") text = slice(text, 0, -1);
    if ((name === "search" && startsWith(text, "?")) || (name === "hash" && startsWith(text, "#")))
      text = slice(text, 1);
    if (name === "pathname" && base && !isAbsolute(text, isPattern)) {
      const directory = fromBase(base, name);
      let end = startsWith(directory, "/") ? directory.length : 0;
      while (end > 0 && charAt(directory, end - 1) !== "/") end--;
      text = slice(directory, 0, end) + text;
    }
    const isOpaque = name === "pathname" && !!result.protocol && !includes(SPECIAL_SCHEMES, result.protocol);
    result[name] = isPattern || text === "" ? text : isOpaque ? encodeOpaquePath(text) : ENCODERS[name](text);
  });
  if (isDefaultPort(result.protocol, result.port)) result.port = "";
  return result;
}

module.exports = {
  COMPONENTS, ENCODERS, SPECIAL_SCHEMES, componentOf, encodeIpv6, encodeOpaquePath, resolveInit, toInit,
};
