// https://compression.spec.whatwg.org/

const { newCodec, runCodec } = require("../natives.js");
const { TypeError, each } = require("../intrinsics.js");
const { State, attach, defineFields, defineInterface, toBufferSource, toEnum } = require("../webidl.js");
const { newTransform } = require("./transform.js");

/** @param {any} format @param {boolean} compresses */
function codecSides(format, compresses) {
  const codec = newCodec(toEnum(format, ["deflate", "deflate-raw", "gzip"], "compression format"), compresses);
  /** @param {BufferSource | undefined} input @param {{ enqueue(chunk: any): void }} controller */
  const run = (input, controller) =>
    each(runCodec(codec, input), (output) => {
      if (typeof output === "string") throw new TypeError(output);
      controller.enqueue(output);
    });
  return newTransform(
    (chunk, controller) => run(toBufferSource(chunk, "A chunk"), controller),
    (controller) => run(undefined, controller),
  );
}

class Sides extends State {
  /** @param {{ readable: any, writable: any }} sides */
  constructor({ readable, writable }) {
    super();
    this.readable = readable;
    this.writable = writable;
  }
}

class CompressionStreamState extends Sides {}
class DecompressionStreamState extends Sides {}

class CompressionStream {
  /** @param {any} format */
  constructor(format) {
    attach(this, new CompressionStreamState(codecSides(format, true)));
  }
}
defineFields(CompressionStream, CompressionStreamState, ["readable", "writable"]);
defineInterface(CompressionStream);

class DecompressionStream {
  /** @param {any} format */
  constructor(format) {
    attach(this, new DecompressionStreamState(codecSides(format, false)));
  }
}
defineFields(DecompressionStream, DecompressionStreamState, ["readable", "writable"]);
defineInterface(DecompressionStream);

module.exports = { CompressionStream, DecompressionStream, codecSides };
