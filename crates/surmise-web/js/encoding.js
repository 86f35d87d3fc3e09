// https://encoding.spec.whatwg.org/#api

const {
  binaryKind, byteLength, copyInto, decode, encodeUtf8, encodeUtf8Into, encodingName, newDecoder,
} = require("./natives.js");
const { RangeError, TypeError, Uint8Array, each } = require("./intrinsics.js");
const { State, attach, defineFields, defineInterface, toDictionary, unwrap } = require("./webidl.js");

const NO_BYTES = new Uint8Array(0);

class TextEncoderState extends State {
  encoding = "utf-8";
}

class TextEncoder {
  constructor() {
    attach(this, new TextEncoderState());
  }

  encode(text = "") {
    unwrap(this, TextEncoderState);
    return encodeUtf8(`${text}`);
  }

  /** @param {any} text @param {any} destination */
  encodeInto(text, destination) {
    unwrap(this, TextEncoderState);
    text = `${text}`;
    if (binaryKind(destination) !== "Uint8Array") throw new TypeError("The destination must be a Uint8Array");
    return encodeUtf8Into(text, destination);
  }
}
defineFields(TextEncoder, TextEncoderState, ["encoding"]);
defineInterface(TextEncoder);

/** What `TextDecoder` shares with its stream. */
class Decoding extends State {
  /** @param {any} label @param {any} options */
  constructor(label, options) {
    super();
    label = `${label}`;
    options = toDictionary(options, "The options");
    this.fatal = !!options.fatal;
    this.ignoreBOM = !!options.ignoreBOM;
    const encoding = encodingName(label);
    if (encoding === undefined) throw new RangeError(`The "${label}" encoding is not supported`);
    this.encoding = encoding;
    this.decoder = newDecoder(encoding, this.fatal, this.ignoreBOM);
  }
}

class TextDecoderState extends Decoding {}

class TextDecoder {
  /** @param {any} label @param {any} options */
  constructor(label = "utf-8", options = undefined) {
    attach(this, new TextDecoderState(label, options));
  }

  /** @param {any} input @param {any} options */
  decode(input = NO_BYTES, options = undefined) {
    const { decoder } = unwrap(this, TextDecoderState);
    return decode(decoder, input, options !== undefined && !!toDictionary(options, "The options").stream);
  }
}
defineFields(TextDecoder, TextDecoderState, ["encoding", "fatal", "ignoreBOM"]);
defineInterface(TextDecoder);

const utf8 = newDecoder("utf-8", false, false);

/** @param {BufferSource} bytes */
const decodeUtf8 = (bytes) => decode(utf8, bytes, false);

/** @param {BufferSource[]} chunks */
function concatenate(chunks) {
  let length = 0;
  each(chunks, (chunk) => (length += byteLength(chunk)));
  const bytes = new Uint8Array(length);
  let offset = 0;
  each(chunks, (chunk) => {
    copyInto(bytes, offset, chunk, 0, byteLength(chunk));
    offset += byteLength(chunk);
  });
  return bytes;
}

module.exports = { TextDecoder, TextEncoder, Decoding, NO_BYTES, concatenate, decodeUtf8 };
