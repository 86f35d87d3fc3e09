// https://fetch.spec.whatwg.org/#fetch-method, as a server has it: with no origin, cache, cookies or CORS.

const {
  decode, digest, fromLatin1, fulfill, hostTransport, isPending, markHandled, newCodec, newDecoder, newPromise,
  parseUrl, readDataUrl, reject, upon, urlOrigin, urlPart,
} = require("../natives.js");
const {
  TypeError, each, filtered, includes, mapped, replaceAll, split, startsWith, toLowerCase, trim, uncurried,
} = require("../intrinsics.js");
const { State, excerpt, instantiate, requireArguments, unwrap } = require("../webidl.js");
const { nothing, promised, then } = require("../promises.js");
const { PART, parseOrThrow } = require("../url/url.js");
const { Body, bytesOf } = require("./body.js");
const { Request, RequestState, toRequest } = require("./request.js");
const { ResponseState, isRedirect, sealedResponse } = require("./response.js");
const { withoutFragment } = require("./bridge.js");

const MAX_REDIRECTS = 20;
/** Each layer of compression multiplies what a small body can grow to. */
const MAX_CODINGS = 5;

/** The ports of other protocols, whose servers could take a request for commands. */
const BLOCKED_PORTS = [
  0, 1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 53, 69, 77, 79, 87, 95, 101, 102, 103, 104, 109, 110,
  111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161, 179, 389, 427, 465, 512, 513, 514, 515, 526, 530, 531, 532,
  540, 548, 554, 556, 563, 587, 601, 636, 989, 990, 993, 995, 1719, 1720, 1723, 2049, 3659, 4045, 4190, 5060, 5061,
  6000, 6566, 6665, 6666, 6667, 6668, 6669, 6679, 6697, 10080,
];
const BODY_HEADERS = ["content-encoding", "content-language", "content-length", "content-location", "content-type"];
/** What one origin was told, and another must not be. */
const ORIGIN_HEADERS = ["authorization", "cookie", "host", "proxy-authorization"];

/** @param {string} why @param {any} [cause] */
const networkError = (why, cause) => new TypeError(`fetch failed: ${why}`, cause === undefined ? undefined : { cause });

/** @param {Body | undefined} body @param {any} [reason] */
function discard(body, reason) {
  if (body?.stream) markHandled(body.stream.cancel(reason));
}

/** Undoes the content codings, if all of them are known. @param {Body} body @param {string} header */
function decompressed(body, header) {
  const codings = mapped(split(toLowerCase(header), ","), (coding) => replaceAll(trim(coding), "x-gzip", "gzip"));
  const known = filtered(codings, (coding) => coding === "gzip" || coding === "deflate");
  if (!newCodec || !body.stream || known.length < codings.length) return body;
  if (codings.length > MAX_CODINGS) throw networkError("the response has too many content codings");
  const { ReadableStreamState } = require("../streams/readable.js");
  const { pipe, toDestination, toPipeOptions } = require("../streams/pipe.js");
  let { stream } = body;
  for (let index = codings.length - 1; index >= 0; index--) {
    const sides = require("../streams/compression.js").codecSides(codings[index], false);
    markHandled(pipe(stream, toDestination(sides.writable), toPipeOptions(undefined)));
    stream = unwrap(sides.readable, ReadableStreamState);
  }
  return new Body(undefined, stream);
}

/**
 * Whether the bytes have one of the strongest digests that `integrity` lists.
 * @param {Uint8Array} bytes @param {string} integrity
 */
function hasIntegrity(bytes, integrity) {
  if (!digest) throw networkError("checking integrity needs the crypto feature");
  const toBase64 = uncurried("Uint8Array.prototype.toBase64");
  /** @param {string} text */
  const bare = (text) => replaceAll(replaceAll(split(split(text, "?")[0], "=")[0], "_", "/"), "-", "+");
  const items = split(replaceAll(replaceAll(integrity, "\t", " "), "\n", " "), " ");
  const sizes = [512, 384, 256];
  for (let index = 0; index < sizes.length; index++) {
    const prefix = `sha${sizes[index]}-`;
    const listed = filtered(items, (item) => startsWith(item, prefix));
    if (listed.length > 0)
      return includes(mapped(listed, bare), bare(prefix + toBase64(digest(`SHA-${sizes[index]}`, bytes))));
  }
  return true;
}

/** One call of `fetch`, through its redirects. */
class Exchange extends State {
  promise = newPromise();
  redirects = 0;
  /** Gives up on what is under way. @type {(reason: any) => void} */
  stop = nothing;
  /** @type {() => void} */
  forgetSignal = nothing;

  /** @param {RequestState} request */
  constructor(request) {
    super();
    this.request = request;
  }

  start() {
    const { givenSignal: signal, body, headerList } = this.request;
    if (signal?.isAborted()) {
      discard(body, signal.reason);
      return this.fail(signal.reason);
    }
    if (signal) this.forgetSignal = signal.onAbort(() => this.fail(signal.reason));
    if (headerList.find("accept") < 0) headerList.add("accept", "*/*");
    this.attempt(() => this.send());
  }

  /** @param {() => void} step */
  attempt(step) {
    try {
      step();
    } catch (error) {
      this.fail(error);
    }
  }

  /** @param {any} reason */
  fail(reason) {
    reject(this.promise, reason);
    this.stop(reason);
    this.forgetSignal();
  }

  send() {
    const { method, url, headerList, body } = this.request;
    const record = parseOrThrow(url);
    const protocol = urlPart(record, PART.protocol);
    if (protocol === "data:" && this.redirects === 0) {
      const data = readDataUrl(withoutFragment(url));
      if (!data) throw networkError("the data: URL is malformed");
      return this.deliver(200, "OK", ["content-type", data[0]], new Body(data[1], undefined));
    }
    if (protocol !== "http:" && protocol !== "https:") throw networkError(`it does not take ${excerpt(protocol)} URLs`);
    const port = urlPart(record, PART.port);
    if (port !== "" && includes(BLOCKED_PORTS, +port)) throw networkError(`the port ${port} is not one for HTTP`);
    const transport = hostTransport();
    if (!transport) throw networkError("the host has given this runtime no network, so only data: URLs can be fetched");

    const sent = body?.content === undefined ? body : new Body(body.content, undefined);
    const { 0: answer, 1: cancel } = transport(
      instantiate(Request, new RequestState(method, url, headerList, sent)).object,
    );
    this.stop = (reason) => {
      cancel();
      discard(body, reason);
    };
    upon(
      answer,
      (object) => object && this.attempt(() => this.receive(unwrap(object, ResponseState), record)),
      (cause) => this.fail(networkError(cause.message, cause)),
    );
  }

  /** @param {ResponseState} response @param {import("../natives.js").UrlRecord} from */
  receive({ status, statusText, headerList, body }, from) {
    this.stop = (reason) => discard(body, reason);
    if (!isPending(this.promise)) return discard(body);
    const { redirect } = this.request.settings;
    const location = headerList.first("location");
    if (isRedirect(status) && redirect === "error")
      throw networkError("the server redirected, and the request forbids that");
    if (isRedirect(status) && redirect === "follow" && location !== null) {
      discard(body);
      return this.follow(status, location, from);
    }
    const codings = headerList.get("content-encoding");
    const isEncoded = body && codings !== null && this.request.method !== "HEAD";
    this.deliver(status, statusText, headerList.pairs, isEncoded ? decompressed(body, codings) : body);
  }

  /** @param {number} status @param {string} location @param {import("../natives.js").UrlRecord} from */
  follow(status, location, from) {
    const { request } = this;
    const target = parseUrl(decode(newDecoder("utf-8", false, true), fromLatin1(location), false), request.url);
    if (!target || urlPart(target, PART.username) || urlPart(target, PART.password)) {
      throw networkError("the server redirected to a URL that is malformed or has credentials");
    }
    if (++this.redirects > MAX_REDIRECTS) throw networkError("the server redirected too often");
    if (status !== 303 && request.body && request.body.content === undefined) {
      throw networkError("the server redirected, and a stream cannot be sent again");
    }
    const becomesGet = status === 303 ? request.method !== "HEAD" : status < 303 && request.method === "POST";
    if (becomesGet) {
      request.method = "GET";
      request.body = undefined;
      each(BODY_HEADERS, (name) => request.headerList.remove(name));
    }
    if (urlOrigin(target) !== urlOrigin(from)) each(ORIGIN_HEADERS, (name) => request.headerList.remove(name));
    request.url = urlPart(target, PART.href);
    this.send();
  }

  /** @param {number} status @param {string} statusText @param {string[]} pairs @param {Body | undefined} body */
  deliver(status, statusText, pairs, body) {
    const { method, url, settings, givenSignal } = this.request;
    if (method === "HEAD") discard(body);
    const response = sealedResponse(status, statusText, pairs, method === "HEAD" ? undefined : body);
    response.type = "basic";
    response.url = withoutFragment(url);
    response.redirected = this.redirects > 0;
    if (givenSignal && response.body) this.abortLater(response.body.toStream());
    else this.forgetSignal();
    if (!settings.integrity) return fulfill(this.promise, response.object);
    if (!response.body) throw networkError("the response has no body whose integrity could be checked");
    const checked = then(response.body.consume(bytesOf), (bytes) => {
      if (!hasIntegrity(bytes, settings.integrity))
        throw networkError("the response lacks the digest that was asked for");
      response.body = new Body(bytes, undefined);
    });
    upon(
      checked,
      () => fulfill(this.promise, response.object),
      (error) => this.fail(error),
    );
  }

  /**
   * From here on, the signal fails the body, for as long as that has more to give.
   * @param {import("../streams/readable.js").ReadableStreamState} stream
   */
  abortLater(stream) {
    stream.onEnd = this.forgetSignal;
    this.stop = (reason) => {
      const { source } = stream.controller;
      stream.controller.error(reason);
      if (source) markHandled(promised(source.cancel, reason));
    };
  }
}

module.exports = {
  /** @param {any} input @param {any} init */
  fetch(input, init = undefined) {
    const count = arguments.length;
    return promised(() => {
      requireArguments(count, 1, "fetch");
      const exchange = new Exchange(toRequest(input, init));
      exchange.start();
      return exchange.promise;
    });
  },
};
