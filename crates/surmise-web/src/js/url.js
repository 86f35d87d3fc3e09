// https://url.spec.whatwg.org/#api
"use strict";
({ decode, parseUrl, changeUrl }) => {
  const text = (value) => `${value}`.toWellFormed();
  const escape = (plain) =>
    encodeURIComponent(plain).replace(/%20|[!'()~]/g, (match) =>
      match === "%20" ? "+" : `%${match.charCodeAt(0).toString(16).toUpperCase()}`,
    );
  const unescape = (escaped) =>
    escaped
      .replaceAll("+", " ")
      .replace(/(?:%[\da-f]{2})+/gi, (run) => decode(Uint8Array.fromHex(run.replaceAll("%", "")), "utf-8")[0]);

  function parseQuery(query) {
    const pieces = query.slice(query[0] === "?" ? 1 : 0).split("&");
    return pieces.filter(Boolean).map((piece) => {
      const [name, ...value] = piece.split("=");
      return [unescape(name), unescape(value.join("="))];
    });
  }

  // Gives parameters the query of their URL, and a way to write it back.
  let connect;

  class URLSearchParams {
    #pairs;
    #changed;

    static {
      connect = (parameters, query, changed) => {
        parameters.#pairs = parseQuery(query);
        parameters.#changed = changed;
      };
    }

    constructor(init = "") {
      if (Object(init) !== init) {
        this.#pairs = parseQuery(text(init));
        return;
      }
      this.#pairs = [...(init[Symbol.iterator] == null ? Object.entries(init) : init)].map((entry) => {
        const pair = Object(entry) === entry ? [...entry] : [];
        if (pair.length !== 2) throw new TypeError("Each query pair must have a name and a value");
        return pair.map(text);
      });
    }

    #update(pairs) {
      this.#pairs = pairs;
      this.#changed?.(this.#serialize());
    }

    #serialize() {
      return this.#pairs.map((pair) => pair.map(escape).join("=")).join("&");
    }

    #matching(name, value) {
      name = text(name);
      value = value === undefined ? value : text(value);
      return this.#pairs.filter((pair) => pair[0] === name && (value === undefined || pair[1] === value));
    }

    #without(pairs) {
      const unwanted = new Set(pairs);
      return this.#pairs.filter((pair) => !unwanted.has(pair));
    }

    get size() {
      return this.#pairs.length;
    }

    append(name, value) {
      this.#pairs.push([text(name), text(value)]);
      this.#update(this.#pairs);
    }

    delete(name, value = undefined) {
      this.#update(this.#without(this.#matching(name, value)));
    }

    get(name) {
      return this.#matching(name)[0]?.[1] ?? null;
    }

    getAll(name) {
      return this.#matching(name).map((pair) => pair[1]);
    }

    has(name, value = undefined) {
      return this.#matching(name, value).length > 0;
    }

    set(name, value) {
      const [first, ...others] = this.#matching(name);
      if (first) first[1] = text(value);
      else this.#pairs.push([text(name), text(value)]);
      this.#update(this.#without(others));
    }

    sort() {
      this.#update(this.#pairs.sort(([a], [b]) => (a > b) - (a < b)));
    }

    *entries() {
      for (let index = 0; index < this.#pairs.length; index++) yield [...this.#pairs[index]];
    }

    keys() {
      return this.entries().map((pair) => pair[0]);
    }

    values() {
      return this.entries().map((pair) => pair[1]);
    }

    forEach(callback, receiver = undefined) {
      for (const [name, value] of this.entries()) callback.call(receiver, value, name, this);
    }

    toString() {
      return this.#serialize();
    }
  }

  function parseOrThrow(input, base) {
    const parts = parseUrl(input, base);
    if (!parts) throw new TypeError(`Invalid URL: ${input}`);
    return parts;
  }

  class URL {
    #parts;
    #parameters;

    static {
      for (const part of Object.keys(parseUrl("about:blank"))) {
        const { get, set } = {
          get() {
            return this.#parts[part];
          },
          set(value) {
            this.#parts = part === "href" ? parseOrThrow(value) : changeUrl(this.#parts.href, part, value);
            this.#connect();
          },
        };
        const accessor = { get, set: part === "origin" ? undefined : set, enumerable: true, configurable: true };
        Object.defineProperty(this.prototype, part, accessor);
      }
    }

    constructor(input, base = undefined) {
      this.#parts = parseOrThrow(input, base);
    }

    static canParse(input, base = undefined) {
      return parseUrl(input, base) !== null;
    }

    static parse(input, base = undefined) {
      const parts = parseUrl(input, base);
      return parts && new URL(parts.href);
    }

    #connect() {
      const changed = (query) => (this.#parts = changeUrl(this.#parts.href, "search", query));
      if (this.#parameters) connect(this.#parameters, this.#parts.search, changed);
    }

    get searchParams() {
      if (!this.#parameters) {
        this.#parameters = new URLSearchParams();
        this.#connect();
      }
      return this.#parameters;
    }

    toString() {
      return this.#parts.href;
    }

    toJSON() {
      return this.#parts.href;
    }
  }

  const { entries } = URLSearchParams.prototype;
  Object.defineProperty(URLSearchParams.prototype, Symbol.iterator, { value: entries, writable: true, configurable: true });
  for (const { name, prototype } of [URL, URLSearchParams]) {
    Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  }
  return { URL, URLSearchParams };
};
