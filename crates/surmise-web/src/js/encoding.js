// https://encoding.spec.whatwg.org/#api, for the Unicode encodings.
"use strict";
({ classOf, encode, decode }) => {
  const labels = {
    "utf-8": ["utf-8", "utf8", "unicode-1-1-utf-8", "unicode11utf8", "unicode20utf8", "x-unicode20utf8"],
    "utf-16le": ["utf-16le", "utf-16", "ucs-2", "unicode", "unicodefeff", "csunicode", "iso-10646-ucs-2"],
    "utf-16be": ["utf-16be", "unicodefffe"],
  };
  const NOTHING = new Uint8Array(0);

  function bytesOf(input) {
    const isView = ArrayBuffer.isView(input);
    const buffer = isView ? input.buffer : input;
    if (buffer === null || classOf(buffer) !== "ArrayBuffer") {
      throw new TypeError("The input must be an ArrayBuffer or a view of one");
    }
    const bytes = isView ? new Uint8Array(buffer, input.byteOffset, input.byteLength) : new Uint8Array(buffer);
    return buffer instanceof SharedArrayBuffer ? bytes.slice() : bytes;
  }

  class TextEncoder {
    get encoding() {
      return "utf-8";
    }

    encode(text = "") {
      return encode(text);
    }

    encodeInto(text, destination) {
      if (!(destination instanceof Uint8Array)) throw new TypeError("The destination must be a Uint8Array");
      const bytes = encode(`${text}`.slice(0, destination.length + 1));
      let written = Math.min(bytes.length, destination.length);
      while ((bytes[written] & 0xc0) === 0x80) written--;
      const whole = bytes.subarray(0, written);
      destination.set(whole);
      return { read: decode(whole, "utf-8")[0].length, written };
    }
  }

  class TextDecoder {
    #encoding;
    #fatal;
    #ignoreBOM;
    #unfinished = NOTHING;
    #atStart = true;

    constructor(label = "utf-8", options = undefined) {
      const name = `${label}`.trim().toLowerCase();
      this.#encoding = Object.keys(labels).find((encoding) => labels[encoding].includes(name));
      if (!this.#encoding) throw new RangeError(`The "${label}" encoding is not supported`);
      this.#fatal = !!options?.fatal;
      this.#ignoreBOM = !!options?.ignoreBOM;
    }

    get encoding() {
      return this.#encoding;
    }

    get fatal() {
      return this.#fatal;
    }

    get ignoreBOM() {
      return this.#ignoreBOM;
    }

    decode(input = NOTHING, options = undefined) {
      const stream = !!options?.stream;
      const earlier = this.#unfinished;
      const atStart = this.#atStart;
      let bytes = bytesOf(input);
      if (earlier.length > 0) {
        const joined = new Uint8Array(earlier.length + bytes.length);
        joined.set(earlier);
        joined.set(bytes, earlier.length);
        bytes = joined;
      }
      // A failure ends the stream.
      this.#unfinished = NOTHING;
      this.#atStart = true;
      const [text, left] = decode(bytes, this.#encoding, this.#fatal, stream);
      if (stream) {
        this.#unfinished = bytes.slice(bytes.length - left);
        this.#atStart = atStart && text === "";
      }
      return atStart && !this.#ignoreBOM && text[0] === "\ufeff" ? text.slice(1) : text;
    }
  }

  for (const { name, prototype } of [TextEncoder, TextDecoder]) {
    Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  }
  return { TextEncoder, TextDecoder };
};
