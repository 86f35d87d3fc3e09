// https://urlpattern.spec.whatwg.org/#urlpattern-class

const { original, parseUrl } = require("../natives.js");
const { TypeError, create, each, filtered, mapped, publish, startsWith } = require("../intrinsics.js");
const {
  State, attach, defineFields, defineInterface, excerpt, isObject, optional, toDictionary, toUsvString, unwrap,
} = require("../webidl.js");
const { ANYTHING, PartParser, exec, oneSegment, toPatternText, toRegExpSource } = require("./pattern-syntax.js");
const { Splitter } = require("./pattern-string.js");
const {
  COMPONENTS, ENCODERS, SPECIAL_SCHEMES, componentOf, encodeIpv6, encodeOpaquePath, resolveInit, toInit,
} = require("./pattern-init.js");

/** @typedef {import("./pattern-init.js").Init} Init */

const RegExp = original("RegExp");

const NO_SEGMENTS = { delimiter: "", prefix: "" };
const LABELS = { delimiter: ".", prefix: "" };
const SEGMENTS = { delimiter: "/", prefix: "/" };

class Component extends State {
  /** @param {string} text @param {(text: string) => string} encode */
  constructor(text, encode, separators = NO_SEGMENTS, ignoresCase = false) {
    super();
    const parts = new PartParser(text, separators, encode).parse();
    const groups = filtered(parts, ({ name }) => name !== "");
    this.text = toPatternText(parts, separators);
    this.names = mapped(groups, ({ name }) => name);
    this.hasRegExpGroups =
      filtered(groups, ({ value }) => value !== ANYTHING && value !== oneSegment(separators)).length > 0;
    try {
      this.regExp = new RegExp(toRegExpSource(parts), ignoresCase ? "vi" : "v");
    } catch (cause) {
      throw new TypeError(`The pattern '${excerpt(text)}' has an invalid regular expression`, { cause });
    }
  }

  matchesSpecialScheme() {
    return filtered(SPECIAL_SCHEMES, (scheme) => exec(this.regExp, scheme) !== null).length > 0;
  }
}

/** A dictionary, or else a string. @param {any} value */
const toInput = (value) =>
  value === undefined || value === null || isObject(value) ? toInit(value) : toUsvString(value);

const misplacedBase = () => new TypeError("A base URL goes with a string, or else inside the dictionary");

/** @param {Init | string} input @param {string | undefined} baseURL @returns {Init} */
function initOf(input, baseURL) {
  if (typeof input !== "string") {
    if (baseURL !== undefined) throw misplacedBase();
    return input;
  }
  const init = new Splitter(input).split((protocol) =>
    new Component(protocol, ENCODERS.protocol).matchesSpecialScheme(),
  );
  if (init.protocol === undefined && baseURL === undefined) throw new TypeError("A relative pattern needs a base URL");
  init.baseURL = baseURL;
  return init;
}

class URLPatternState extends State {
  /** In the order of `COMPONENTS`. @type {Component[]} */
  components;

  /** @param {Init} init @param {boolean} ignoresCase */
  constructor(init, ignoresCase) {
    super();
    const texts = resolveInit(init, true);
    const protocol = new Component(texts.protocol ?? "*", ENCODERS.protocol);
    this.components = mapped(COMPONENTS, (name) => {
      const text = texts[name] ?? "*";
      switch (name) {
        case "protocol":
          return protocol;
        case "hostname": {
          const isIpv6 =
            text.length > 1 && (startsWith(text, "[") || startsWith(text, "{[") || startsWith(text, "\\["));
          return new Component(text, isIpv6 ? encodeIpv6 : ENCODERS.hostname, LABELS);
        }
        case "pathname":
          if (protocol.matchesSpecialScheme()) return new Component(text, ENCODERS.pathname, SEGMENTS, ignoresCase);
          return new Component(text, encodeOpaquePath, NO_SEGMENTS, ignoresCase);
        default:
          return new Component(
            text,
            ENCODERS[name],
            NO_SEGMENTS,
            ignoresCase && (name === "search" || name === "hash"),
          );
      }
    });
    const fields = /** @type {any} */ (this);
    each(COMPONENTS, (name, index) => (fields[name] = this.components[index].text));
    this.hasRegExpGroups = filtered(this.components, (component) => component.hasRegExpGroups).length > 0;
  }

  /**
   * For each component, its text and then its groups, or null.
   * @param {Init | string} input @param {string | undefined} baseURL
   */
  match(input, baseURL) {
    const texts = textsOf(input, baseURL);
    if (!texts) return null;
    let isMatch = true;
    const matches = mapped(this.components, ({ regExp }, index) => {
      const match = isMatch ? exec(regExp, texts[index]) : null;
      isMatch = match !== null;
      return match ?? [];
    });
    return isMatch ? matches : null;
  }
}

/**
 * The components of a URL, or undefined if it is invalid.
 * @param {Init | string} input @param {string | undefined} baseURL
 */
function textsOf(input, baseURL) {
  if (typeof input === "string") {
    const url = parseUrl(input, baseURL);
    return url && mapped(COMPONENTS, (name) => componentOf(url, name));
  }
  if (baseURL !== undefined) throw misplacedBase();
  try {
    const texts = resolveInit(input, false);
    return mapped(COMPONENTS, (name) => texts[name] ?? "");
  } catch {
    return undefined;
  }
}

class URLPattern {
  /**
   * @param {any} input @param {any} second A base URL, or the options. @param {any} third The options after a base URL.
   */
  constructor(input = undefined, second = undefined, third = undefined) {
    input = toInput(input);
    const hasBase = arguments.length > 2 || !(second === undefined || second === null || isObject(second));
    const baseURL = hasBase ? toUsvString(second) : undefined;
    const { ignoreCase } = toDictionary(hasBase ? third : second, "The options");
    attach(this, new URLPatternState(initOf(input, baseURL), !!ignoreCase));
  }

  /** @param {any} input @param {any} baseURL */
  test(input = undefined, baseURL = undefined) {
    return unwrap(this, URLPatternState).match(toInput(input), optional(baseURL, toUsvString, undefined)) !== null;
  }

  /** @param {any} input @param {any} baseURL */
  exec(input = undefined, baseURL = undefined) {
    const pattern = unwrap(this, URLPatternState);
    input = toInput(input);
    baseURL = optional(baseURL, toUsvString, undefined);
    const matches = pattern.match(input, baseURL);
    if (!matches) return null;
    const result = create(null);
    result.inputs = typeof input !== "string" ? [publish(input)] : baseURL === undefined ? [input] : [input, baseURL];
    each(pattern.components, ({ names }, index) => {
      const groups = create(null);
      each(names, (name, group) => (groups[name] = matches[index][group + 1]));
      result[COMPONENTS[index]] = { input: matches[index][0], groups: publish(groups) };
    });
    return publish(result);
  }
}
defineFields(URLPattern, URLPatternState, COMPONENTS);
defineFields(URLPattern, URLPatternState, ["hasRegExpGroups"]);
defineInterface(URLPattern);

module.exports = { URLPattern };
