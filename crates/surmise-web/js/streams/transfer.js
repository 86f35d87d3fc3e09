// A stream that takes over from another. The old one stays locked for good.

const { cloneValue, fulfill, markHandled, newPromise, upon } = require("../natives.js");
const { nothing } = require("../promises.js");
const { counting } = require("./strategies.js");
const { controlChunks } = require("./default-controller.js");

/** @typedef {import("./readable.js").ReadableStreamState} Readable */
/** @typedef {import("./writable-state.js").WritableStreamState} Writable */

/** @param {any} chunk */
const clone = (chunk) => cloneValue(chunk, []);

/** @param {Readable} stream @param {Readable} heir @param {(chunk: any) => any} convert */
function transferReadable(stream, heir, convert = clone) {
  const reader = stream.lock();
  stream.isDisturbed = true;
  const pull = () => {
    const pulled = newPromise();
    /** @param {any} chunk */
    const pass = (chunk) => {
      try {
        controller.enqueue(convert(chunk));
      } catch (error) {
        controller.error(error);
        markHandled(stream.cancel(error));
      }
      fulfill(pulled);
    };
    reader.read({ chunk: pass, close: nothing, error: nothing });
    return pulled;
  };
  const controller = controlChunks(
    heir,
    { start: nothing, pull, cancel: (reason) => stream.cancel(reason) },
    counting(0),
  );
  upon(reader.closed, () => controller.close(), controller.fail);
  return heir;
}

/** @param {Writable} stream @param {Writable} heir */
function transferWritable(stream, heir) {
  const writer = stream.lock();
  /** @param {any} chunk */
  function write(chunk) {
    try {
      // A failure arrives through `closed`.
      markHandled(writer.write(clone(chunk)));
    } catch (error) {
      markHandled(stream.abort(error));
      throw error;
    }
    return writer.ready;
  }
  heir.start(
    { start: nothing, write, close: () => stream.close(), abort: (reason) => stream.abort(reason) },
    counting(1),
  );
  upon(writer.closed, nothing, (reason) => heir.error(reason));
}

module.exports = { transferReadable, transferWritable };
