// https://fetch.spec.whatwg.org/#request-class. There is no base URL, so a request's own must be absolute.

const { lowerCaseToken, urlPart } = require("../natives.js");
const { TypeError, create, each, includes, mapped, ownKeys, toUpperCase } = require("../intrinsics.js");
const {
  attach, defineFields, defineInterface, excerpt, include, instantiate, requireArguments, toDictionary, toEnum, toText,
  tryUnwrap, unwrap,
} = require("../webidl.js");
const { PART, parseOrThrow } = require("../url/url.js");
const { newHeaders, toHeaderPairs } = require("./headers.js");
const { Message, defineBody, toBody } = require("./body.js");

/** @typedef {import("../dom/abort.js").AbortSignalState} Signal */

/** @param {string} what @param {string[]} choices */
const oneOf = (what, choices) => (/** @type {any} */ value) => toEnum(value, choices, what);

/** @param {any} value */
function toMethod(value) {
  const method = `${value}`;
  const folded = lowerCaseToken(method);
  if (folded === undefined || includes(["connect", "trace", "track"], folded)) {
    throw new TypeError(`'${excerpt(method)}' is not a method that a request can have`);
  }
  return includes(["get", "post", "put", "delete", "head", "options"], folded) ? toUpperCase(method) : method;
}

/** @param {any} value */
function toReferrer(value) {
  const text = `${value}`;
  return text === "" ? text : urlPart(parseOrThrow(text), PART.href);
}

/** The members of a `RequestInit` in the order of reading, and how each is converted. @type {Dictionary<Callback>} */
const MEMBERS = {
  body: (value) => value,
  cache: oneOf("cache mode", ["default", "no-store", "reload", "no-cache", "force-cache", "only-if-cached"]),
  credentials: oneOf("credentials mode", ["omit", "same-origin", "include"]),
  duplex: oneOf("duplex mode", ["half"]),
  headers: toHeaderPairs,
  integrity: toText,
  keepalive: (value) => !!value,
  method: toMethod,
  mode: oneOf("mode", ["same-origin", "no-cors", "cors"]),
  priority: oneOf("priority", ["high", "low", "auto"]),
  redirect: oneOf("redirect mode", ["follow", "error", "manual"]),
  referrer: toReferrer,
  referrerPolicy: oneOf("referrer policy", [
    "", "no-referrer", "no-referrer-when-downgrade", "same-origin", "origin", "strict-origin",
    "origin-when-cross-origin", "strict-origin-when-cross-origin", "unsafe-url",
  ]),
  signal: (value) => (value === null ? null : require("../dom/abort.js").toSignal(value)),
  window(value) {
    if (value !== null) throw new TypeError("A request's window can only be null");
    return value;
  },
};
const MEMBER_NAMES = ownKeys(MEMBERS);

/** What a request has if nothing else is said. Few change any, so requests share these. @type {Dictionary<any>} */
const DEFAULTS = {
  cache: "default",
  credentials: "same-origin",
  destination: "",
  duplex: "half",
  integrity: "",
  isHistoryNavigation: false,
  isReloadNavigation: false,
  keepalive: false,
  mode: "cors",
  redirect: "follow",
  referrer: "about:client",
  referrerPolicy: "",
};
const SETTING_NAMES = ownKeys(DEFAULTS);

class RequestState extends Message {
  settings = DEFAULTS;
  /** The signal that the request was given. @type {Signal | undefined} */
  givenSignal;
  /** Its own, which follows that one, once a script has asked for it. @type {Signal | undefined} */
  signal;

  /**
   * @param {string} method @param {string} url @param {import("./headers.js").HeadersState} headers
   * @param {import("./body.js").Body | undefined} body
   */
  constructor(method, url, headers, body) {
    super(headers, body);
    this.method = method;
    this.url = url;
  }
}

/** @param {string} input */
function toUrl(input) {
  const url = parseOrThrow(input);
  if (urlPart(url, PART.username) || urlPart(url, PART.password))
    throw new TypeError("A request's URL cannot have credentials");
  return urlPart(url, PART.href);
}

/** The members that are present, or undefined if none is. @param {any} value */
function toInit(value) {
  if (value === undefined) return;
  const given = toDictionary(value, "The options");
  /** @type {Dictionary<any> | undefined} */
  let init;
  each(MEMBER_NAMES, (name) => {
    const member = given[name];
    if (member !== undefined) /** @type {Dictionary<any>} */ (init ??= create(null))[name] = MEMBERS[name](member);
  });
  return init;
}

/** @param {Dictionary<any>} inherited @param {Dictionary<any>} init */
function settingsOf(inherited, init) {
  /** @type {Dictionary<any>} */
  const settings = create(null);
  each(SETTING_NAMES, (name) => {
    const isReset = name === "referrer" || name === "referrerPolicy";
    settings[name] = init[name] ?? (isReset ? DEFAULTS : inherited)[name];
  });
  if (settings.cache === "only-if-cached" && settings.mode !== "same-origin") {
    throw new TypeError("The cache mode 'only-if-cached' needs the mode 'same-origin'");
  }
  return settings;
}

/** What the constructor does. @param {any} input @param {any} options */
function toRequest(input, options) {
  const model = tryUnwrap(input, RequestState);
  const url = model?.url ?? toUrl(`${input}`);
  const init = toInit(options);
  const inherited = model?.settings ?? DEFAULTS;
  const settings = init ? settingsOf(inherited, init) : inherited;
  const method = init?.method ?? model?.method ?? "GET";
  if (settings.mode === "no-cors" && !includes(["GET", "HEAD", "POST"], method)) {
    throw new TypeError(`The mode 'no-cors' does not allow ${method}`);
  }

  const given = init?.body ?? undefined;
  if ((given !== undefined || model?.body) && (method === "GET" || method === "HEAD")) {
    throw new TypeError(`A ${method} request cannot have a body`);
  }
  const own = given === undefined ? undefined : toBody(given);
  const source = own ?? model?.body;
  if (source && source.content === undefined) {
    if (own && !init?.duplex) throw new TypeError("A request whose body is a stream needs the option duplex: 'half'");
    if (own && settings.keepalive) throw new TypeError("A keepalive request cannot have a stream for its body");
    if (settings.mode === "no-cors") throw new TypeError("The mode 'no-cors' does not allow a stream for a body");
  }

  const headers = newHeaders(init?.headers ?? mapped(model?.headerList.pairs ?? [], (item) => item));
  const request = new RequestState(method, url, headers, own ?? model?.body?.move());
  request.settings = settings;
  request.givenSignal = init?.signal === undefined ? model?.givenSignal : (init.signal ?? undefined);
  return request;
}

class Request {
  /** @param {any} input @param {any} init */
  constructor(input, init = undefined) {
    requireArguments(arguments.length, 1, "Request");
    attach(this, toRequest(input, init));
  }

  get signal() {
    const request = unwrap(this, RequestState);
    request.signal ??= require("../dom/abort.js").dependentSignal(request.givenSignal ? [request.givenSignal] : []);
    return request.signal.object;
  }

  clone() {
    const { method, url, headerList, body, settings, givenSignal } = unwrap(this, RequestState);
    const copy = new RequestState(method, url, headerList.copy(), body?.copy());
    copy.settings = settings;
    copy.givenSignal = givenSignal;
    return instantiate(Request, copy).object;
  }
}
defineFields(Request, RequestState, ["method", "url", "headers"]);
each(SETTING_NAMES, (name) => {
  include(Request, {
    get [name]() {
      return unwrap(this, RequestState).settings[name];
    },
  });
});
defineBody(Request, RequestState);
defineInterface(Request);

module.exports = { Request, RequestState, toRequest, toUrl };
