// https://fetch.spec.whatwg.org/#response-class

const { original, urlPart } = require("../natives.js");
const { RangeError, TypeError, charCodeAt, includes } = require("../intrinsics.js");
const {
  attach, defineFields, defineInterface, instantiate, optional, requireArguments, toByteString, toDictionary, unwrap,
} = require("../webidl.js");
const { PART, parseOrThrow } = require("../url/url.js");
const { newHeaders, toHeaderPairs } = require("./headers.js");
const { Message, defineBody, textBody, toBody } = require("./body.js");

/** @typedef {import("./body.js").Body} Body */

const stringify = original("JSON.stringify");

/** @param {number} status */
const forbidsBody = (status) => status < 200 || status === 204 || status === 205 || status === 304;
/** @param {number} status */
const isRedirect = (status) => includes([301, 302, 303, 307, 308], status);

class ResponseState extends Message {
  type = "default";
  url = "";
  redirected = false;

  /**
   * @param {number} status @param {string} statusText @param {import("./headers.js").HeadersState} headers
   * @param {Body | undefined} body
   */
  constructor(status, statusText, headers, body) {
    super(headers, body);
    this.status = status;
    this.statusText = statusText;
    this.ok = status >= 200 && status < 300;
  }
}

/** @param {any} value */
const toStatus = (value) => value & 0xffff;

/** @param {any} value */
function toStatusText(value) {
  const text = toByteString(value);
  for (let index = 0; index < text.length; index++) {
    const unit = charCodeAt(text, index);
    if ((unit < 0x20 && unit !== 0x09) || unit === 0x7f) throw new TypeError("The status text has a control character");
  }
  return text;
}

/** @param {Body | undefined} body @param {any} options */
function toResponse(body, options) {
  const init = toDictionary(options, "The options");
  const pairs = optional(init.headers, toHeaderPairs, undefined) ?? [];
  const status = optional(init.status, toStatus, 200);
  const statusText = optional(init.statusText, toStatusText, "");
  if (status < 200 || status > 599) throw new RangeError(`The status must be from 200 to 599, and not ${status}`);
  if (body && forbidsBody(status)) throw new TypeError(`A response with the status ${status} cannot have a body`);
  return new ResponseState(status, statusText, newHeaders(pairs), body);
}

/**
 * With headers that cannot be changed.
 * @param {number} status @param {string} statusText @param {string[]} pairs @param {Body} [body]
 */
function sealedResponse(status, statusText, pairs, body) {
  const response = instantiate(Response, new ResponseState(status, statusText, newHeaders(pairs), body));
  response.headerList.isImmutable = true;
  return response;
}

class Response {
  /** @param {any} body @param {any} init */
  constructor(body = null, init = undefined) {
    attach(this, toResponse(body === null ? undefined : toBody(body), init));
  }

  /** @returns {any} */
  static error() {
    const response = sealedResponse(0, "", []);
    response.type = "error";
    return response.object;
  }

  /** @param {any} url @param {any} status @returns {any} */
  static redirect(url, status = 302) {
    requireArguments(arguments.length, 1, "Response.redirect");
    const location = urlPart(parseOrThrow(`${url}`), PART.href);
    status = toStatus(status);
    if (!isRedirect(status)) throw new RangeError(`${status} is not the status of a redirect`);
    return sealedResponse(status, "", ["location", location]).object;
  }

  /** @param {any} data @param {any} init @returns {any} */
  static json(data, init = undefined) {
    const text = stringify(data);
    if (text === undefined) throw new TypeError("The value has no form in JSON");
    return instantiate(Response, toResponse(textBody(text, "application/json"), init)).object;
  }

  /** @returns {any} */
  clone() {
    const { status, statusText, headerList, body, type, url, redirected } = unwrap(this, ResponseState);
    const copy = new ResponseState(status, statusText, headerList.copy(), body?.copy());
    copy.type = type;
    copy.url = url;
    copy.redirected = redirected;
    return instantiate(Response, copy).object;
  }
}
defineFields(Response, ResponseState, ["status", "statusText", "headers", "ok", "redirected", "type", "url"]);
defineBody(Response, ResponseState);
defineInterface(Response);

module.exports = { Response, ResponseState, forbidsBody, isRedirect, sealedResponse };
