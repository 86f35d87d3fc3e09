// https://url.spec.whatwg.org/#api

const { changeUrl, parseQuery, parseUrl, serializeForm, urlOrigin, urlPart } = require("../natives.js");
const { TypeError, append, each, ownKeys } = require("../intrinsics.js");
const {
  State, attach, defineInterface, excerpt, include, instantiate, isObject, optional, requireArguments, toText,
  toUsvString, unwrap,
} = require("../webidl.js");
const { Pairs, defineIteration, toPairs } = require("../pairs.js");

/** The numbers of the parts of a URL, as `Part::ALL` in `surmise-url` has them. */
const PART = {
  href: 0,
  protocol: 1,
  username: 2,
  password: 3,
  host: 4,
  hostname: 5,
  port: 6,
  pathname: 7,
  search: 8,
  hash: 9,
};

class URLSearchParamsState extends Pairs {
  /** @param {string[]} pairs @param {URLState} [url] */
  constructor(pairs, url) {
    super(pairs);
    this.url = url;
  }

  changed() {
    if (this.url) this.url.isStale = true;
  }
}

class URLSearchParams {
  /** @param {any} init */
  constructor(init = "") {
    attach(
      this,
      new URLSearchParamsState(isObject(init) ? toPairs(init, toUsvString, "The query") : parseQuery(`${init}`)),
    );
  }

  get size() {
    return unwrap(this, URLSearchParamsState).pairs.length / 2;
  }

  /** @param {any} name @param {any} value */
  append(name, value) {
    requireArguments(arguments.length, 2, "append");
    unwrap(this, URLSearchParamsState).add(toUsvString(name), toUsvString(value));
  }

  /** @param {any} name @param {any} value */
  delete(name, value = undefined) {
    requireArguments(arguments.length, 1, "delete");
    unwrap(this, URLSearchParamsState).remove(toUsvString(name), optional(value, toUsvString, undefined));
  }

  /** @param {any} name */
  get(name) {
    requireArguments(arguments.length, 1, "get");
    return unwrap(this, URLSearchParamsState).first(toUsvString(name));
  }

  /** @param {any} name */
  getAll(name) {
    requireArguments(arguments.length, 1, "getAll");
    return unwrap(this, URLSearchParamsState).all(toUsvString(name));
  }

  /** @param {any} name @param {any} value */
  has(name, value = undefined) {
    requireArguments(arguments.length, 1, "has");
    return unwrap(this, URLSearchParamsState).find(toUsvString(name), optional(value, toUsvString, undefined)) >= 0;
  }

  /** @param {any} name @param {any} value */
  set(name, value) {
    requireArguments(arguments.length, 2, "set");
    unwrap(this, URLSearchParamsState).set(toUsvString(name), toUsvString(value));
  }

  sort() {
    const state = unwrap(this, URLSearchParamsState);
    state.pairs = state.sorted();
    state.changed();
  }

  toString() {
    return serializeForm(unwrap(this, URLSearchParamsState).pairs);
  }
}
defineIteration(URLSearchParams, URLSearchParamsState);
defineInterface(URLSearchParams);

class URLState extends State {
  /** @type {URLSearchParamsState | undefined} */
  parameters;
  /** Whether the parameters have changed since the query was written. Writing it each time would be quadratic. */
  isStale = false;

  /** @param {import("../natives.js").UrlRecord} record */
  constructor(record) {
    super();
    this.record = record;
  }

  current() {
    if (this.isStale && this.parameters) {
      this.record = changeUrl(this.record, PART.search, serializeForm(this.parameters.pairs)) ?? this.record;
      this.isStale = false;
    }
    return this.record;
  }

  describe() {
    /** @type {any[]} */
    const fields = [];
    each(ownKeys(PART), (name, part) => {
      append(fields, name);
      append(fields, urlPart(this.current(), part));
      if (part !== PART.href) return;
      append(fields, "origin");
      append(fields, urlOrigin(this.record));
    });
    return fields;
  }

  /** @param {number} part @param {string} value */
  change(part, value) {
    if (part === PART.href) this.record = parseOrThrow(value);
    else this.record = changeUrl(this.current(), part, value) ?? this.record;
    if (part !== PART.href && part !== PART.search) return;
    this.isStale = false;
    if (this.parameters) this.parameters.pairs = parseQuery(urlPart(this.record, PART.search));
  }
}

/** @param {any} input @param {any} base */
const parse = (input, base) => parseUrl(`${input}`, optional(base, toText, undefined));

/** @param {string} input @param {any} [base] */
function parseOrThrow(input, base) {
  const record = parse(input, base);
  if (!record) throw new TypeError(`Invalid URL: ${excerpt(input)}`);
  return record;
}

class URL {
  /** @param {any} input @param {any} base */
  constructor(input, base = undefined) {
    requireArguments(arguments.length, 1, "URL");
    attach(this, new URLState(parseOrThrow(`${input}`, base)));
  }

  /** @param {any} input @param {any} base */
  static canParse(input, base = undefined) {
    requireArguments(arguments.length, 1, "URL.canParse");
    return parse(input, base) !== undefined;
  }

  /** @param {any} input @param {any} base */
  static parse(input, base = undefined) {
    requireArguments(arguments.length, 1, "URL.parse");
    const record = parse(input, base);
    return record ? instantiate(URL, new URLState(record)).object : null;
  }

  get origin() {
    return urlOrigin(unwrap(this, URLState).record);
  }

  get searchParams() {
    const url = unwrap(this, URLState);
    url.parameters ??= instantiate(
      URLSearchParams,
      new URLSearchParamsState(parseQuery(urlPart(url.record, PART.search)), url),
    );
    return url.parameters.object;
  }

  toString() {
    return urlPart(unwrap(this, URLState).current(), PART.href);
  }

  toJSON() {
    return urlPart(unwrap(this, URLState).current(), PART.href);
  }
}
each(ownKeys(PART), (name, part) => {
  include(URL, {
    get [name]() {
      return urlPart(unwrap(this, URLState).current(), part);
    },
    set [name](/** @type {any} */ value) {
      unwrap(this, URLState).change(part, `${value}`);
    },
  });
});
defineInterface(URL);

module.exports = { URL, URLSearchParams, PART, URLSearchParamsState, parseOrThrow };
