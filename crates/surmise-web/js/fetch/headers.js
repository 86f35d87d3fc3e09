// https://fetch.spec.whatwg.org/#headers-class. As on other servers, no name is forbidden.

const { headerValue, lowerCaseToken, parseMime } = require("../natives.js");
const { TypeError, append, charAt, join, mapped, slice } = require("../intrinsics.js");
const {
  attach, defineInterface, excerpt, instantiate, requireArguments, toByteString, unwrap,
} = require("../webidl.js");
const { Pairs, defineIteration, toPairs } = require("../pairs.js");

/** @param {any} value */
function toName(value) {
  const text = `${value}`;
  const name = lowerCaseToken(text);
  if (name === undefined) throw new TypeError(`'${excerpt(text)}' is not a valid header name`);
  return name;
}

/** The message leaves the value out, since that may be a secret. @param {any} given */
function toValue(given) {
  const value = headerValue(`${given}`);
  if (value === undefined) throw new TypeError("A header's value must be bytes, with no line break or zero among them");
  return value;
}

/** The pieces between the commas that are outside quotes. @param {string} value */
function splitAtCommas(value) {
  /** @type {string[]} */
  const pieces = [];
  let start = 0;
  let isQuoted = false;
  for (let index = 0; index < value.length; index++) {
    const character = charAt(value, index);
    if (character === '"') isQuoted = !isQuoted;
    else if (character === "\\" && isQuoted) index++;
    else if (character === "," && !isQuoted) {
      append(pieces, slice(value, start, index));
      start = index + 1;
    }
  }
  append(pieces, slice(value, start));
  return pieces;
}

/** Its names are in lower case. */
class HeadersState extends Pairs {
  isImmutable = false;
  /** What iteration gives, until the next change. @type {string[] | undefined} */
  combined;

  changed() {
    this.combined = undefined;
  }

  listed() {
    if (this.combined) return this.combined;
    const sorted = this.sorted();
    /** @type {string[]} */
    const combined = [];
    for (let index = 0; index < sorted.length; index += 2) {
      const name = sorted[index];
      if (index > 0 && name === sorted[index - 2] && name !== "set-cookie") {
        combined[combined.length - 1] += `, ${sorted[index + 1]}`;
      } else {
        append(combined, name);
        append(combined, sorted[index + 1]);
      }
    }
    return (this.combined = combined);
  }

  /** @param {string} name */
  get(name) {
    const values = this.all(name);
    return values.length === 0 ? null : values.length === 1 ? values[0] : join(values, ", ");
  }

  mutable() {
    if (this.isImmutable) throw new TypeError("These headers cannot be changed");
    return this;
  }

  copy() {
    const copy = newHeaders(mapped(this.pairs, (item) => item));
    copy.isImmutable = this.isImmutable;
    return copy;
  }

  /** The last valid type of the content, in normal form, or "". A charset carries over to later types of its kind. */
  mimeType() {
    const pieces = splitAtCommas(this.get("content-type") ?? "");
    let text = "";
    let essence;
    let charset;
    for (let index = 0; index < pieces.length; index++) {
      const mime = parseMime(pieces[index], "charset");
      if (!mime || mime[1] === "*/*") continue;
      text = mime[0];
      if (mime[1] !== essence) {
        essence = mime[1];
        charset = mime[2];
      } else if (mime[2] === undefined && charset !== undefined) {
        text += `;charset=${charset}`;
      }
    }
    return text;
  }
}

/** @param {string[]} pairs @returns {HeadersState} */
const newHeaders = (pairs) => instantiate(Headers, new HeadersState(pairs));

/** The checked names and values of a `HeadersInit`. @param {any} init */
function toHeaderPairs(init) {
  return mapped(toPairs(init, toByteString, "The headers"), (item, index) =>
    index % 2 ? toValue(item) : toName(item),
  );
}

class Headers {
  /** @param {any} init */
  constructor(init = undefined) {
    attach(this, new HeadersState(init === undefined ? [] : toHeaderPairs(init)));
  }

  /** @param {any} name @param {any} value */
  append(name, value) {
    requireArguments(arguments.length, 2, "append");
    unwrap(this, HeadersState).mutable().add(toName(name), toValue(value));
  }

  /** @param {any} name */
  delete(name) {
    requireArguments(arguments.length, 1, "delete");
    unwrap(this, HeadersState).mutable().remove(toName(name));
  }

  /** @param {any} name */
  get(name) {
    requireArguments(arguments.length, 1, "get");
    return unwrap(this, HeadersState).get(toName(name));
  }

  getSetCookie() {
    return unwrap(this, HeadersState).all("set-cookie");
  }

  /** @param {any} name */
  has(name) {
    requireArguments(arguments.length, 1, "has");
    return unwrap(this, HeadersState).find(toName(name)) >= 0;
  }

  /** @param {any} name @param {any} value */
  set(name, value) {
    requireArguments(arguments.length, 2, "set");
    unwrap(this, HeadersState).mutable().set(toName(name), toValue(value));
  }
}
defineIteration(Headers, HeadersState);
defineInterface(Headers);

module.exports = { Headers, HeadersState, newHeaders, toHeaderPairs };
