// The pattern of one component of a URL: its tokens, its parts, and those as a regular expression and as text again.
// https://urlpattern.spec.whatwg.org/#patterns

const {
  TypeError, append, charAt, charCodeAt, each, indexOf, newTable, slice, uncurried,
} = require("../intrinsics.js");
const { State, excerpt } = require("../webidl.js");

/** @typedef {"{" | "}" | "regexp" | "name" | "char" | "escaped" | "modifier" | "*" | "end" | "invalid"} TokenType */
/** @typedef {{ type: TokenType, index: number, value: string }} Token */
/** A group has a name and a regular expression for its value. Fixed text has no name. */
/** @typedef {{ name: string, value: string, modifier: string, prefix: string, suffix: string }} Part */
/**
 * What ends a segment, and what a group takes for its prefix.
 * @typedef {{ delimiter: string, prefix: string }} Separators
 */

/** @type {(pattern: RegExp, text: string) => string[] | null} */
const exec = uncurried("RegExp.prototype.exec");

const ANYTHING = ".*";

/** @param {string} set @param {string} character */
const isAmong = (set, character) => character !== "" && indexOf(set, character) >= 0;

/** The code point at `index`, or "" at the end. @param {string} text @param {number} index */
function characterAt(text, index) {
  const unit = charCodeAt(text, index);
  return slice(text, index, index + (unit >= 0xd800 && unit < 0xdc00 ? 2 : 1));
}

/** @param {string} character */
const isDigit = (character) => isAmong("0123456789", character);

/** @param {string} character @param {boolean} isFirst */
function fitsName(character, isFirst) {
  if (character > "\x7f") return exec(isFirst ? /\p{ID_Start}/u : /[\p{ID_Continue}\u200c\u200d]/u, character) !== null;
  const isLetter = (character >= "a" && character <= "z") || (character >= "A" && character <= "Z");
  return isLetter || isAmong("$_", character) || (!isFirst && isDigit(character));
}

/** Where the name that starts at `start` ends, or -1 if there is none. @param {string} text @param {number} start */
function endOfName(text, start) {
  let end = start;
  for (let next; fitsName((next = characterAt(text, end)), end === start);) end += next.length;
  return end > start ? end : -1;
}

/**
 * The place after the parenthesis that closes a regular expression, or -1.
 * @param {string} text @param {number} start
 */
function endOfRegExp(text, start) {
  if (isAmong("?)", charAt(text, start))) return -1;
  for (let index = start, depth = 1; index < text.length; index++) {
    const character = charAt(text, index);
    if (character === "\\") index++;
    if (!(charCodeAt(text, index) < 0x80)) return -1;
    if (character === ")" && --depth === 0) return index + 1;
    // An inner group must not capture.
    if (character === "(" && charAt(text, index + 1) !== "?") return -1;
    if (character === "(") depth++;
  }
  return -1;
}

/** @param {string} text */
const malformed = (text) => new TypeError(`'${excerpt(text)}' is not a valid pattern`);

/** @param {string} text @param {boolean} isStrict Whether an invalid token throws. */
function tokenize(text, isStrict) {
  /** @type {Token[]} */
  const tokens = [];
  let index = 0;
  /** @param {TokenType} type @param {number} end It is -1 for an invalid token. */
  function add(type, end, lead = 0, trail = 0) {
    if (end < 0 && isStrict) throw malformed(text);
    if (end < 0) return add("invalid", index + 1);
    append(tokens, { type, index, value: slice(text, index + lead, end - trail) });
    index = end;
  }
  while (index < text.length) {
    const character = characterAt(text, index);
    const next = index + character.length;
    if (character === "{" || character === "}" || character === "*") add(character, next);
    else if (character === "+" || character === "?") add("modifier", next);
    else if (character === "\\") add("escaped", next < text.length ? next + characterAt(text, next).length : -1, 1);
    else if (character === ":") add("name", endOfName(text, next), 1);
    else if (character === "(") add("regexp", endOfRegExp(text, next), 1, 1);
    else add("char", next);
  }
  add("end", index);
  return tokens;
}

/** @param {string} text @param {string} special */
function escaped(text, special) {
  let result = "";
  for (let index = 0; index < text.length; index++) {
    const character = charAt(text, index);
    result += isAmong(special, character) ? `\\${character}` : character;
  }
  return result;
}

/** @param {string} text */
const escapeRegExp = (text) => escaped(text, "\\.+*?^$()[]{}|/");
/** @param {string} text */
const escapePattern = (text) => escaped(text, "\\+*?:(){}");

/** @param {Separators} separators */
const oneSegment = ({ delimiter }) => `[^${escapeRegExp(delimiter)}]+?`;

class PartParser extends State {
  /** @type {Part[]} */
  parts = [];
  /** @type {Table<string, boolean>} */
  names = newTable();
  position = 0;
  /** Fixed text that more may follow. */
  pending = "";
  unnamedGroups = 0;

  /** @param {string} text @param {Separators} separators @param {(text: string) => string} encode */
  constructor(text, separators, encode) {
    super();
    this.text = text;
    this.tokens = tokenize(text, true);
    this.separators = separators;
    this.encode = (/** @type {string} */ fixed) => (fixed === "" ? fixed : encode(fixed));
  }

  /** The next token's value, if it is of this type. @param {TokenType} type */
  take(type) {
    return this.tokens[this.position].type === type ? this.tokens[this.position++].value : undefined;
  }

  takeText() {
    let text = "";
    for (let next; (next = this.take("char") ?? this.take("escaped")) !== undefined;) text += next;
    return text;
  }

  /** A name, a regular expression or both, or undefined for neither. */
  takeGroup() {
    const name = this.take("name");
    const regExp = this.take("regexp") ?? (name === undefined && this.take("*") ? ANYTHING : undefined);
    return name === undefined && regExp === undefined
      ? undefined
      : { name, value: regExp ?? oneSegment(this.separators) };
  }

  parse() {
    for (;;) {
      const character = this.take("char") ?? "";
      const group = this.takeGroup();
      const fixed = group ? undefined : character || this.take("escaped");
      if (group) {
        const isPrefix = character === this.separators.prefix;
        if (!isPrefix) this.pending += character;
        this.add(isPrefix ? character : "", group, "");
      } else if (fixed !== undefined) {
        this.pending += fixed;
      } else if (this.take("{")) {
        const prefix = this.takeText();
        const inner = this.takeGroup();
        const suffix = this.takeText();
        if (!this.take("}")) throw malformed(this.text);
        this.add(prefix, inner, suffix);
      } else {
        if (this.take("end") === undefined) throw malformed(this.text);
        this.addText(this.pending, "");
        return this.parts;
      }
    }
  }

  /** @param {string} text @param {string} modifier */
  addText(text, modifier) {
    if (text !== "") append(this.parts, { name: "", value: this.encode(text), modifier, prefix: "", suffix: "" });
  }

  /**
   * @param {string} prefix @param {{ name: string | undefined, value: string } | undefined} group
   * @param {string} suffix
   */
  add(prefix, group, suffix) {
    const modifier = this.take("modifier") ?? this.take("*") ?? "";
    if (!group && modifier === "") {
      this.pending += prefix;
      return;
    }
    this.addText(this.pending, "");
    this.pending = "";
    if (!group) return this.addText(prefix, modifier);
    const name = group.name ?? `${this.unnamedGroups++}`;
    if (this.names.has(name)) throw new TypeError(`The pattern has two groups named '${excerpt(name)}'`);
    this.names.set(name, true);
    append(this.parts, {
      name,
      value: group.value,
      modifier,
      prefix: this.encode(prefix),
      suffix: this.encode(suffix),
    });
  }
}

/** @param {Part[]} parts */
function toRegExpSource(parts) {
  let source = "";
  each(parts, (part) => {
    const { name, value, modifier } = part;
    const prefix = escapeRegExp(part.prefix);
    const suffix = escapeRegExp(part.suffix);
    const repeats = modifier === "*" || modifier === "+";
    if (name === "") source += modifier ? `(?:${escapeRegExp(value)})${modifier}` : escapeRegExp(value);
    else if (prefix === "" && suffix === "") source += repeats ? `((?:${value})${modifier})` : `(${value})${modifier}`;
    else if (!repeats) source += `(?:${prefix}(${value})${suffix})${modifier}`;
    // One group captures all the repetitions, with the suffix and the prefix between them.
    else
      source += `(?:${prefix}((?:${value})(?:${suffix}${prefix}(?:${value}))*)${suffix})${modifier === "*" ? "?" : ""}`;
  });
  return `^${source}$`;
}

/** The shortest text that parses to the same parts. @param {Part[]} parts @param {Separators} separators */
function toPatternText(parts, separators) {
  const segment = oneSegment(separators);
  /** @param {Part} part */
  const isNamed = ({ name }) => !isDigit(charAt(name, 0));
  /** @param {string} text */
  const continuesName = (text) => fitsName(characterAt(text, 0), false);
  let text = "";
  each(parts, (part, index) => {
    const { name, value, modifier, prefix, suffix } = part;
    if (name === "") {
      text += modifier ? `{${escapePattern(value)}}${modifier}` : escapePattern(value);
      return;
    }
    const before = index > 0 ? parts[index - 1] : undefined;
    const after = index + 1 < parts.length ? parts[index + 1] : undefined;
    const isBareName = isNamed(part) && value === segment;
    const runsOn =
      isBareName &&
      !modifier &&
      after?.prefix === "" &&
      after.suffix === "" &&
      (after.name === "" ? continuesName(after.value) : !isNamed(after));
    const wouldGainPrefix =
      prefix === "" && before?.name === "" && separators.prefix !== "" && slice(before.value, -1) === separators.prefix;
    const isBraced = suffix !== "" || (prefix !== "" && prefix !== separators.prefix) || runsOn || wouldGainPrefix;
    // After a group, a star would read as that group's modifier.
    const canBeStar =
      !isNamed(part) && (!before || before.name === "" || before.modifier !== "" || isBraced || prefix !== "");

    let inner = escapePattern(prefix) + (isNamed(part) ? `:${name}` : "");
    if (!isBareName) inner += value === ANYTHING && canBeStar ? "*" : `(${value})`;
    else if (continuesName(suffix)) inner += "\\";
    inner += escapePattern(suffix);
    text += (isBraced ? `{${inner}}` : inner) + modifier;
  });
  return text;
}

module.exports = {
  ANYTHING, PartParser, escapePattern, exec, oneSegment, toPatternText, toRegExpSource, tokenize,
};
