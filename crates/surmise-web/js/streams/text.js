// https://encoding.spec.whatwg.org/#interface-textdecoderstream

const { decode, encodeUtf8 } = require("../natives.js");
const { charCodeAt, slice } = require("../intrinsics.js");
const { State, attach, defineFields, defineInterface } = require("../webidl.js");
const { Decoding, NO_BYTES } = require("../encoding.js");
const { newTransform } = require("./transform.js");

class TextDecoderStreamState extends Decoding {
  /** @param {any} label @param {any} options */
  constructor(label, options) {
    super(label, options);
    /** @param {BufferSource} bytes @param {boolean} hasMore @param {{ enqueue(chunk: any): void }} controller */
    const pass = (bytes, hasMore, controller) => {
      const text = decode(this.decoder, bytes, hasMore);
      if (text !== "") controller.enqueue(text);
    };
    const sides = newTransform(
      (chunk, controller) => pass(chunk, true, controller),
      (controller) => pass(NO_BYTES, false, controller),
    );
    this.readable = sides.readable;
    this.writable = sides.writable;
  }
}

class TextDecoderStream {
  /** @param {any} label @param {any} options */
  constructor(label = "utf-8", options = undefined) {
    attach(this, new TextDecoderStreamState(label, options));
  }
}
defineFields(TextDecoderStream, TextDecoderStreamState, ["encoding", "fatal", "ignoreBOM", "readable", "writable"]);
defineInterface(TextDecoderStream);

class TextEncoderStreamState extends State {
  encoding = "utf-8";
  /** The first half of a pair of surrogates, if the last chunk ended with one. */
  unfinished = "";

  constructor() {
    super();
    const sides = newTransform(
      (chunk, controller) => {
        const text = `${this.unfinished}${chunk}`;
        const last = charCodeAt(text, text.length - 1);
        const end = last >= 0xd800 && last < 0xdc00 ? text.length - 1 : text.length;
        this.unfinished = slice(text, end);
        if (end > 0) controller.enqueue(encodeUtf8(slice(text, 0, end)));
      },
      (controller) => {
        if (this.unfinished) controller.enqueue(encodeUtf8(this.unfinished));
      },
    );
    this.readable = sides.readable;
    this.writable = sides.writable;
  }
}

class TextEncoderStream {
  constructor() {
    attach(this, new TextEncoderStreamState());
  }
}
defineFields(TextEncoderStream, TextEncoderStreamState, ["encoding", "readable", "writable"]);
defineInterface(TextEncoderStream);

module.exports = { TextDecoderStream, TextEncoderStream };
