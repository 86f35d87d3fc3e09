// The body of a request or a response: https://fetch.spec.whatwg.org/#body-mixin
//
// Most bodies are a string or bytes that are read once, whole. Those get a stream only if a script asks for one.

const {
  binaryKind, bufferOf, copyOf, encodeUtf8, newPromise, original, parseFormBytes, parseMime, queueMicrotask, reject,
  serializeForm, toLatin1, toUsvString,
} = require("../natives.js");
const { TypeError, append, charCodeAt, slice } = require("../intrinsics.js");
const { State, include, instantiate, isBufferSource, stateOf, unwrap } = require("../webidl.js");
const { promised, settleWith } = require("../promises.js");
const { NO_BYTES, concatenate, decodeUtf8 } = require("../encoding.js");

/** @typedef {import("../streams/readable.js").ReadableStreamState} Stream */
/** What bodies are made of. Nothing changes the bytes. @typedef {string | Uint8Array} Content */

const parseJson = original("JSON.parse");

class Body extends State {
  /** Whether the content has been read without a stream. */
  isTaken = false;

  /**
   * @param {Content | undefined} content All of it, if that is known.
   * @param {Stream | undefined} stream Once there is one, reading goes through it.
   * @param {string} type What the content implies, or "".
   */
  constructor(content, stream, type = "") {
    super();
    this.content = content;
    this.stream = stream;
    this.type = type;
  }

  isUsed() {
    return this.stream ? this.stream.isDisturbed : this.isTaken;
  }

  usable() {
    if (this.isUsed() || this.stream?.reader) throw new TypeError("The body has been read already, or is being read");
    return this;
  }

  toStream() {
    if (this.stream) return this.stream;
    const { streamOfBytes } = require("../streams/readable.js");
    this.stream = streamOfBytes(this.isTaken ? NO_BYTES : bytesOf(this.content ?? ""));
    if (this.isTaken) {
      this.stream.lock();
      this.stream.cancel(undefined);
    }
    return this.stream;
  }

  /** A body that takes over from this one. @returns {Body} */
  move() {
    this.usable().isTaken = true;
    if (!this.stream) return new Body(this.content, undefined);
    const heir = require("../streams/readable.js").newReadable();
    return new Body(
      this.content,
      require("../streams/transfer.js").transferReadable(this.stream, heir, (chunk) => chunk),
    );
  }

  /** @returns {Body} */
  copy() {
    if (!this.usable().stream) return new Body(this.content, undefined);
    const branches = require("../streams/tee.js").tee(this.toStream(), true);
    this.stream = branches[0];
    return new Body(this.content, branches[1]);
  }

  /** @param {(content: Content, isFresh: boolean) => any} convert The bytes are fresh if nothing else has them. */
  consume(convert) {
    this.usable().isTaken = true;
    const promise = newPromise();
    if (!this.stream) {
      settleWith(promise, () => convert(this.content ?? "", false));
      return promise;
    }
    const reader = this.stream.lock();
    /** @type {Uint8Array[]} */
    const chunks = [];
    /** @type {ReadRequest} */
    const request = {
      chunk(chunk) {
        if (binaryKind(chunk) !== "Uint8Array") return reject(promise, notBytes());
        // The source may use its buffer again.
        append(chunks, copyOf(chunk));
        queueMicrotask(() => reader.read(request));
      },
      close: () => settleWith(promise, () => convert(chunks.length === 1 ? chunks[0] : concatenate(chunks), true)),
      error: (reason) => reject(promise, reason),
    };
    reader.read(request);
    return promise;
  }
}

const notBytes = () => new TypeError("Each chunk of a body must be a Uint8Array");

/** @param {Content} content */
const bytesOf = (content) => (typeof content === "string" ? encodeUtf8(content) : content);

/** @param {Content} content @param {boolean} isFresh */
const ownBytesOf = (content, isFresh) => (isFresh || typeof content === "string" ? bytesOf(content) : copyOf(content));

/** @param {Content} content */
function textOf(content) {
  if (typeof content !== "string") return decodeUtf8(content);
  return toUsvString(charCodeAt(content, 0) === 0xfeff ? slice(content, 1) : content);
}

/** @param {string} text */
const textBody = (text, type = "text/plain;charset=UTF-8") => new Body(text, undefined, type);

/** From a `BodyInit`. @param {any} value @returns {Body} */
function toBody(value) {
  if (isBufferSource(value)) return new Body(copyOf(value), undefined);
  const state = stateOf(value);
  if (!state) return textBody(`${value}`);
  if (state instanceof require("../url/url.js").URLSearchParamsState) {
    return textBody(serializeForm(state.pairs), "application/x-www-form-urlencoded;charset=UTF-8");
  }
  if (state instanceof require("../streams/readable.js").ReadableStreamState)
    return new Body(undefined, state).usable();
  if (state instanceof require("../file/blob.js").BlobState) return new Body(state.bytes, undefined, state.type);
  if (state instanceof require("../file/form-data.js").FormDataState) {
    const { bytes, type } = require("./multipart.js").encodeMultipart(state.pairs);
    return new Body(bytes, undefined, type);
  }
  return textBody(`${value}`);
}

/** @param {Content} content @param {string} type */
function formOf(content, type) {
  const { FormData, FormDataState } = require("../file/form-data.js");
  const mime = parseMime(type, "boundary");
  let pairs;
  if (mime?.[1] === "application/x-www-form-urlencoded") pairs = parseFormBytes(toLatin1(bytesOf(content)));
  else if (mime?.[1] === "multipart/form-data")
    pairs = require("./multipart.js").parseMultipart(bytesOf(content), mime[2]);
  else throw new TypeError("The Content-Type is neither multipart/form-data nor application/x-www-form-urlencoded");
  return instantiate(FormData, new FormDataState(pairs)).object;
}

/** What a request and a response share. */
class Message extends State {
  /** @param {import("./headers.js").HeadersState} headerList @param {Body | undefined} body */
  constructor(headerList, body) {
    super();
    this.headerList = headerList;
    this.headers = headerList.object;
    this.body = body;
    if (body?.type && headerList.find("content-type") < 0) headerList.add("content-type", body.type);
  }
}

/** @param {any} Interface @param {new (...values: any[]) => Message} Kind */
function defineBody(Interface, Kind) {
  /** @param {any} receiver @param {(content: Content, isFresh: boolean) => any} convert */
  const consume = (receiver, convert) =>
    promised(() => {
      const { body } = unwrap(receiver, Kind);
      return body ? body.consume(convert) : convert("", false);
    });
  /** @param {any} receiver */
  const typeOf = (receiver) => unwrap(receiver, Kind).headerList.mimeType();

  include(Interface, {
    get body() {
      return unwrap(this, Kind).body?.toStream().object ?? null;
    },
    get bodyUsed() {
      return unwrap(this, Kind).body?.isUsed() ?? false;
    },
    arrayBuffer() {
      return consume(this, (content, isFresh) => bufferOf(ownBytesOf(content, isFresh)));
    },
    blob() {
      return consume(this, (content) => require("../file/blob.js").newBlob(bytesOf(content), typeOf(this)));
    },
    bytes() {
      return consume(this, ownBytesOf);
    },
    formData() {
      return consume(this, (content) => formOf(content, typeOf(this)));
    },
    json() {
      return consume(this, (content) => parseJson(textOf(content)));
    },
    text() {
      return consume(this, textOf);
    },
  });
}

module.exports = { Body, Message, bytesOf, defineBody, notBytes, textBody, toBody };
