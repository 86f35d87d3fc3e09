// https://streams.spec.whatwg.org/#rs-class
//
// A stream joins a controller, which has the queue and talks to the source, to at most one reader, which has the reads
// that are waiting.

const { byteLength, copyOf, fulfill, markHandled } = require("../natives.js");
const { RangeError, TypeError, asyncIteratorSymbol } = require("../intrinsics.js");
const {
  State, attach, defineHidden, defineInterface, instantiate, isObject, optional, toCount, toDictionary, toEnum, unwrap,
} = require("../webidl.js");
const { nothing, promised, rejectQuietly, rejected, resolved, then } = require("../promises.js");
const { bound, counting, methodOf, toStrategy } = require("./strategies.js");
const { controlChunks } = require("./default-controller.js");
const {
  ReadableStreamBYOBReader, ReadableStreamBYOBReaderState, ReadableStreamDefaultReader,
  ReadableStreamDefaultReaderState,
} = require("./readers.js");

/** @typedef {import("./default-controller.js").ReadableStreamDefaultControllerState} ChunkController */
/** @typedef {import("./byte-controller.js").ReadableByteStreamControllerState} ByteController */

/** The most that a stream over bytes in memory gives at once. */
const CHUNK_BYTES = 65536;

class ReadableStreamState extends State {
  /** @type {"readable" | "closed" | "errored"} */
  status = "readable";
  /** @type {any} */
  storedError;
  /** @type {import("./readers.js").Reader | undefined} */
  reader;
  /** @type {import("./default-controller.js").Controller} */
  controller = /** @type {any} */ (undefined);
  hasBytes = false;
  /** Whether it has been read or cancelled. */
  isDisturbed = false;
  /** Called when it closes or fails. @type {() => void} */
  onEnd = nothing;

  describe() {
    return ["locked", !!this.reader, "state", this.status, "supportsBYOB", this.hasBytes];
  }

  isAwaited() {
    return this.reader !== undefined && this.reader.requests.length > 0;
  }

  unlocked() {
    if (this.reader) throw new TypeError("The stream is locked to a reader");
    return this;
  }

  /** Locks the stream to a reader of the platform's. */
  lock() {
    return new ReadableStreamDefaultReaderState(this);
  }

  close() {
    this.status = "closed";
    this.onEnd();
    if (!this.reader) return;
    fulfill(this.reader.closed);
    // A read with its own buffer waits for the source to give that back.
    if (!this.reader.bringsBuffers) this.reader.requests.clear((request) => request.close());
  }

  /** @param {any} reason */
  error(reason) {
    this.status = "errored";
    this.storedError = reason;
    this.onEnd();
    if (!this.reader) return;
    rejectQuietly(this.reader.closed, reason);
    this.reader.requests.clear((request) => request.error(reason));
  }

  /** @param {any} reason @returns {Promise<any>} */
  cancel(reason) {
    this.isDisturbed = true;
    if (this.status === "closed") return resolved();
    if (this.status === "errored") return rejected(this.storedError);
    this.close();
    this.reader?.requests.clear((request) => request.close());
    return then(this.controller.cancel(reason), nothing);
  }

  /** @returns {any} */
  transferPrototype() {
    return this.reader ? undefined : ReadableStream.prototype;
  }

  /** @param {any} heir */
  transfer(heir) {
    require("./transfer.js").transferReadable(this, attach(heir, new ReadableStreamState()));
  }
}

const newReadable = () => instantiate(ReadableStream, new ReadableStreamState());

/** A stream of the platform's, by its controller. @param {Source<ChunkController>} source @returns {ChunkController} */
const newChunkStream = (source, strategy = counting(1)) => controlChunks(newReadable(), source, strategy);

/** @param {Source<ByteController>} source @returns {ByteController} */
const newByteStream = (source) => require("./byte-controller.js").controlBytes(newReadable(), source, counting(0));

/** It gives copies. @param {Uint8Array} bytes @returns {ReadableStreamState} */
function streamOfBytes(bytes) {
  const { endBytes } = require("./byte-controller.js");
  let offset = 0;
  /** @param {ByteController} controller */
  const pull = (controller) => {
    if (offset < byteLength(bytes)) controller.enqueue(copyOf(bytes, offset, (offset += CHUNK_BYTES)));
    if (offset >= byteLength(bytes)) endBytes(controller);
  };
  return newByteStream({ start: nothing, pull, cancel: nothing }).stream;
}

/** The functions of a script's source, called with the controller's object. @param {any} source @param {any} members */
function toSource(source, members) {
  const cancel = bound(source, methodOf(members, "cancel"));
  const pull = bound(source, methodOf(members, "pull"));
  const start = bound(source, methodOf(members, "start"));
  /** @type {Source<State>} */
  const adapted = {
    start: (controller) => start(controller.object),
    pull: (controller) => pull(controller.object),
    cancel,
  };
  return adapted;
}

/** @param {any} value */
const toChunkSize = (value) => toCount(value, "The chunk size");
/** @param {any} value */
const toType = (value) => toEnum(value, ["bytes"], "type of stream");
/** @param {any} value */
const toMode = (value) => toEnum(value, ["byob"], "mode of reader");

class ReadableStream {
  /** @param {any} source @param {any} queuing */
  constructor(source = undefined, queuing = undefined) {
    if (source !== undefined && !isObject(source)) throw new TypeError("The source must be an object");
    const { highWaterMark, size } = toStrategy(queuing, undefined);
    const members = toDictionary(source, "The source");
    const chunkSize = optional(members.autoAllocateChunkSize, toChunkSize, undefined);
    const adapted = toSource(source, members);
    const hasBytes = optional(members.type, toType, undefined) !== undefined;
    const stream = attach(this, new ReadableStreamState());
    if (!hasBytes) {
      controlChunks(stream, adapted, { highWaterMark: highWaterMark ?? 1, size });
      return;
    }
    if (size) throw new RangeError("A byte stream's strategy cannot have a size");
    if (chunkSize === 0) throw new TypeError("The chunk size must be above 0");
    require("./byte-controller.js").controlBytes(stream, adapted, counting(highWaterMark ?? 0), chunkSize);
  }

  /** @param {any} iterable @returns {any} */
  static from(iterable) {
    return require("./iteration.js").streamFrom(iterable).object;
  }

  get locked() {
    return unwrap(this, ReadableStreamState).reader !== undefined;
  }

  /** @param {any} reason */
  cancel(reason = undefined) {
    return promised(() => unwrap(this, ReadableStreamState).unlocked().cancel(reason));
  }

  /** @param {any} options */
  getReader(options = undefined) {
    const stream = unwrap(this, ReadableStreamState);
    if (optional(toDictionary(options, "The options").mode, toMode, undefined)) {
      return instantiate(ReadableStreamBYOBReader, new ReadableStreamBYOBReaderState(stream)).object;
    }
    return instantiate(ReadableStreamDefaultReader, stream.lock()).object;
  }

  /** @param {any} transform @param {any} options */
  pipeThrough(transform, options = undefined) {
    const stream = unwrap(this, ReadableStreamState);
    const { pipe, toDestination, toPipeOptions } = require("./pipe.js");
    const pair = toDictionary(transform, "The transform");
    const { readable } = pair;
    unwrap(readable, ReadableStreamState, "The readable side");
    markHandled(pipe(stream, toDestination(pair.writable), toPipeOptions(options)));
    return readable;
  }

  /** @param {any} destination @param {any} options @returns {Promise<any>} */
  pipeTo(destination, options = undefined) {
    const { pipe, toDestination, toPipeOptions } = require("./pipe.js");
    return promised(() => pipe(unwrap(this, ReadableStreamState), toDestination(destination), toPipeOptions(options)));
  }

  /** @returns {any[]} */
  tee() {
    const branches = require("./tee.js").tee(unwrap(this, ReadableStreamState), false);
    return [branches[0].object, branches[1].object];
  }

  /** @param {any} options @returns {any} */
  values(options = undefined) {
    const stream = unwrap(this, ReadableStreamState);
    return require("./iteration.js").iterate(stream, !!toDictionary(options, "The options").preventCancel);
  }
}
defineHidden(ReadableStream.prototype, asyncIteratorSymbol, ReadableStream.prototype.values);
defineInterface(ReadableStream);

module.exports = { ReadableStream, ReadableStreamState, newByteStream, newChunkStream, newReadable, streamOfBytes };
