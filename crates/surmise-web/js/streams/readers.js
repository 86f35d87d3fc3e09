// The readers of a readable stream: https://streams.spec.whatwg.org/#default-reader-class

const { byteLength, elementSize, fulfill, isPending, newPromise, reject } = require("../natives.js");
const { RangeError, TypeError } = require("../intrinsics.js");
const { State, attach, defineInterface, include, toCount, toDictionary, unwrap } = require("../webidl.js");
const { promised, rejectQuietly } = require("../promises.js");
const { Queue } = require("../queue.js");

/** @typedef {import("./readable.js").ReadableStreamState} Stream */

const released = () => new TypeError("The reader has been released");

/** The lock on a stream. The platform's own readers have no object. */
class Reader extends State {
  /** @type {Queue<ReadRequest>} */
  requests = new Queue();
  closed = newPromise();
  bringsBuffers = false;

  /** @param {Stream} stream */
  constructor(stream) {
    super();
    if (stream.reader) throw new TypeError("The stream is locked to another reader");
    /** Until it is released. @type {Stream | undefined} */
    this.stream = stream;
    stream.reader = this;
    if (stream.status === "closed") fulfill(this.closed);
    if (stream.status === "errored") rejectQuietly(this.closed, stream.storedError);
  }

  lockedStream() {
    if (!this.stream) throw released();
    return this.stream;
  }

  release() {
    const { stream } = this;
    if (!stream) return;
    const error = released();
    this.closed = rejectQuietly(isPending(this.closed) ? this.closed : newPromise(), error);
    stream.controller.release();
    stream.reader = this.stream = undefined;
    this.requests.clear((request) => request.error(error));
  }
}

class ReadableStreamDefaultReaderState extends Reader {
  /** @param {ReadRequest} request */
  read(request) {
    const stream = this.lockedStream();
    stream.isDisturbed = true;
    if (stream.status === "readable") stream.controller.read(request);
    else if (stream.status === "closed") request.close();
    else request.error(stream.storedError);
  }
}

class ReadableStreamBYOBReaderState extends Reader {
  bringsBuffers = true;

  /** @param {Stream} stream */
  constructor(stream) {
    if (!stream.reader && !stream.hasBytes) throw new TypeError("Only a byte stream can have a BYOB reader");
    super(stream);
  }

  /** @param {ArrayBufferView} view @param {number} least @param {ReadRequest} request */
  read(view, least, request) {
    const stream = this.lockedStream();
    stream.isDisturbed = true;
    if (stream.status === "errored") request.error(stream.storedError);
    else /** @type {any} */ (stream.controller).readInto(view, least, request);
  }
}

/** A read by a script. */
class PromisedRead {
  promise = newPromise();

  /** @param {any} value */
  chunk(value) {
    fulfill(this.promise, { value, done: false });
  }

  /** @param {any} [value] */
  close(value) {
    fulfill(this.promise, { value, done: true });
  }

  /** @param {any} reason */
  error(reason) {
    reject(this.promise, reason);
  }
}

/** @param {any} Interface @param {new (stream: Stream) => Reader} Kind */
function defineReader(Interface, Kind) {
  include(Interface, {
    get closed() {
      return promised(() => unwrap(this, Kind).closed);
    },
    /** @param {any} reason */
    cancel(reason = undefined) {
      return promised(() => unwrap(this, Kind).lockedStream().cancel(reason));
    },
    releaseLock() {
      unwrap(this, Kind).release();
    },
  });
  defineInterface(Interface);
}

/** @param {any} value @returns {Stream} */
const toStream = (value) => unwrap(value, require("./readable.js").ReadableStreamState, "The stream");

class ReadableStreamDefaultReader {
  /** @param {any} stream */
  constructor(stream) {
    attach(this, new ReadableStreamDefaultReaderState(toStream(stream)));
  }

  read() {
    const request = new PromisedRead();
    try {
      unwrap(this, ReadableStreamDefaultReaderState).read(request);
    } catch (error) {
      request.error(error);
    }
    return request.promise;
  }
}
defineReader(ReadableStreamDefaultReader, ReadableStreamDefaultReaderState);

class ReadableStreamBYOBReader {
  /** @param {any} stream */
  constructor(stream) {
    attach(this, new ReadableStreamBYOBReaderState(toStream(stream)));
  }

  /** @param {any} view @param {any} options */
  read(view, options = undefined) {
    return promised(() => {
      const reader = unwrap(this, ReadableStreamBYOBReaderState);
      require("./byte-controller.js").toView(view, "The view");
      const { min = 1 } = toDictionary(options, "The options");
      const least = toCount(min, "The least count");
      if (byteLength(view) === 0) throw new TypeError("The view is empty or detached");
      if (least === 0) throw new TypeError("The least count must be above 0");
      if (least * elementSize(view) > byteLength(view)) throw new RangeError("The least count does not fit the view");
      const request = new PromisedRead();
      reader.read(view, least, request);
      return request.promise;
    });
  }
}
defineReader(ReadableStreamBYOBReader, ReadableStreamBYOBReaderState);

module.exports = {
  ReadableStreamBYOBReader, ReadableStreamDefaultReader, Reader, ReadableStreamBYOBReaderState,
  ReadableStreamDefaultReaderState,
};
