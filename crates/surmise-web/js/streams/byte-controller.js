// Byte streams, whose readers may bring a buffer for the source to fill.
// https://streams.spec.whatwg.org/#rbs-controller-class
//
// A buffer changes hands by being transferred, so that only one side can see it at a time.

const {
  aliasBuffer, bufferOf, byteLength, byteOffset, copyInto, copyOf, detachBuffer, elementSize, isDetached, isShared,
  viewLike,
} = require("../natives.js");
const { RangeError, TypeError, Uint8Array, append, each, min } = require("../intrinsics.js");
const { State, defineInterface, illegalConstructor, instantiate, isView, toCount, unwrap } = require("../webidl.js");
const { Queue } = require("../queue.js");
const { Controller } = require("./default-controller.js");

/** @typedef {import("./readable.js").ReadableStreamState} Stream */

/** @param {ArrayBuffer} buffer */
function transfer(buffer) {
  const heir = aliasBuffer(buffer);
  detachBuffer(buffer);
  return heir;
}

/** @param {any} value @param {string} what */
function toView(value, what) {
  if (!isView(value) || isShared(value)) throw new TypeError(`${what} must be a view of an ArrayBuffer`);
  return value;
}

/** A buffer that a read is waiting to have filled. */
class Pull extends State {
  filled = 0;
  /** Whether the reader that asked for it has let go. What it gets then goes to the queue. */
  isOrphan = false;

  /** Takes over the view's buffer. @param {ArrayBufferView} view @param {number} least The bytes that end the read. */
  constructor(view, least) {
    super();
    this.model = view;
    this.offset = byteOffset(view);
    this.length = byteLength(view);
    this.elementSize = elementSize(view);
    this.least = least;
    this.buffer = transfer(bufferOf(view));
    this.bufferLength = byteLength(this.buffer);
  }

  hasPartialElement() {
    return this.filled % this.elementSize !== 0;
  }

  /** What has been filled, for the reader. */
  take() {
    return viewLike(this.model, transfer(this.buffer), this.offset, this.filled / this.elementSize);
  }
}

/** Its queue holds `Uint8Array`s, of which the first may have been read in part. */
class ReadableByteStreamControllerState extends Controller {
  /** @type {Queue<Pull>} */
  pulls = new Queue();
  /** @type {ReadableStreamBYOBRequestState | undefined} */
  request;
  /** The size of the buffers to make for reads that bring none, or 0. */
  autoAllocateChunkSize = 0;

  discard() {
    this.invalidateRequest();
    this.pulls.clear();
    super.discard();
  }

  invalidateRequest() {
    if (this.request) this.request.view = null;
    this.request = undefined;
  }

  currentRequest() {
    if (!this.request && this.pulls.length > 0) {
      const { buffer, offset, length, filled } = this.pulls.peek();
      const view = new Uint8Array(buffer, offset + filled, length - filled);
      this.request = instantiate(ReadableStreamBYOBRequest, new ReadableStreamBYOBRequestState(this, view));
    }
    return this.request;
  }

  /** @param {Uint8Array} bytes */
  push(bytes) {
    this.queue.push(bytes, byteLength(bytes));
  }

  /** Whether closing now would leave a read with part of an element. */
  wouldCutElement() {
    return this.isOpen() && this.queue.length === 0 && this.pulls.length > 0 && this.pulls.peek().hasPartialElement();
  }

  /** Fails the stream, and gives the error to throw. */
  failForPartialElement() {
    const error = new TypeError("The stream closed in the middle of an element");
    this.error(error);
    return error;
  }

  close() {
    if (this.wouldCutElement()) throw this.failForPartialElement();
    super.close();
  }

  /** @param {ReadRequest} request */
  read(request) {
    if (this.queue.length === 0 && this.autoAllocateChunkSize > 0) {
      try {
        this.pulls.push(new Pull(new Uint8Array(this.autoAllocateChunkSize), 1));
      } catch (error) {
        return request.error(error);
      }
    }
    super.read(request);
  }

  /** @param {ArrayBufferView} view @param {number} least In elements. @param {ReadRequest} request */
  readInto(view, least, request) {
    const pull = new Pull(view, least * elementSize(view));
    if (this.pulls.length === 0) {
      if (this.stream.status === "closed") return request.close(pull.take());
      if (this.queue.length > 0 && this.fill(pull)) {
        const filled = pull.take();
        this.drained();
        return request.chunk(filled);
      }
      if (this.isClosing) return request.error(this.failForPartialElement());
    }
    this.pulls.push(pull);
    this.stream.reader?.requests.push(request);
    if (this.pulls.length === 1) this.pullIfNeeded();
  }

  release() {
    if (this.pulls.length === 0) return;
    const first = this.pulls.peek();
    first.isOrphan = true;
    this.pulls.clear();
    this.pulls.push(first);
  }

  /** Moves bytes from the queue, and says whether the read can end. @param {Pull} pull */
  fill(pull) {
    const reach = min(pull.filled + this.queue.totalSize, pull.length);
    const whole = reach - (reach % pull.elementSize);
    const isReady = whole >= pull.least;
    const goal = isReady ? whole : reach;
    while (pull.filled < goal) {
      const bytes = this.queue.peek();
      const length = byteLength(bytes);
      const count = min(length, goal - pull.filled);
      copyInto(pull.buffer, pull.offset + pull.filled, bytes, 0, count);
      pull.filled += count;
      if (count === length) this.queue.shift();
      else
        this.queue.replaceFirst(
          new Uint8Array(bufferOf(bytes), byteOffset(bytes) + count, length - count),
          length - count,
        );
    }
    return isReady;
  }

  /** Takes out the pulls that the queue can complete. All are filled before a reader's code can run. */
  fillPulls() {
    /** @type {Pull[]} */
    const ready = [];
    while (this.pulls.length > 0 && this.queue.length > 0 && this.fill(this.pulls.peek()))
      append(ready, this.pulls.shift());
    return ready;
  }

  /** @param {Pull} pull */
  commit(pull) {
    const request = this.stream.reader?.requests.shift();
    if (this.stream.status === "closed") request?.close(pull.take());
    else request?.chunk(pull.take());
  }

  /** Queues the last `count` bytes that a pull has, and takes them from it. @param {Pull} pull @param {number} count */
  spill(pull, count) {
    const end = pull.offset + pull.filled;
    if (count > 0) this.push(copyOf(pull.buffer, end - count, end));
    pull.filled -= count;
  }

  /** @param {ArrayBufferView} chunk */
  enqueue(chunk) {
    if (!this.isOpen()) return;
    const offset = byteOffset(chunk);
    const length = byteLength(chunk);
    const bytes = new Uint8Array(transfer(bufferOf(chunk)), offset, length);
    if (this.pulls.length > 0) {
      const first = this.pulls.peek();
      if (isDetached(first.buffer)) throw new TypeError("The buffer of the BYOB request has been detached");
      this.invalidateRequest();
      first.buffer = transfer(first.buffer);
      if (first.isOrphan) this.spill(this.pulls.shift(), first.filled);
    }
    const { reader } = this.stream;
    if (reader && !reader.bringsBuffers) {
      while (reader.requests.length > 0 && this.queue.length > 0) super.read(reader.requests.shift());
    }
    if (reader && !reader.bringsBuffers && reader.requests.length > 0) {
      if (this.pulls.length > 0) this.pulls.shift();
      reader.requests.shift().chunk(bytes);
    } else {
      this.push(bytes);
      if (reader?.bringsBuffers) each(this.fillPulls(), (pull) => this.commit(pull));
    }
    this.pullIfNeeded();
  }

  /**
   * The source has written `count` more bytes to the first pull, whose buffer is now `buffer`.
   * @param {number} count
   */
  respond(count, buffer = this.pulls.peek().buffer) {
    const first = this.pulls.peek();
    const isClosed = this.stream.status === "closed";
    if (isClosed !== (count === 0))
      throw new TypeError("A response has no bytes once the stream is closed, and some before");
    if (first.filled + count > first.length) throw new RangeError("The response is longer than the request");
    first.buffer = transfer(buffer);
    first.filled += count;
    this.invalidateRequest();
    if (isClosed) this.returnBuffers();
    else if (first.isOrphan || first.filled >= first.least) this.complete();
    this.pullIfNeeded();
  }

  /** @param {ArrayBufferView} view */
  respondWithView(view) {
    const first = this.pulls.peek();
    const count = byteLength(view);
    const fitsStatus = (this.stream.status === "closed") === (count === 0);
    if (
      fitsStatus &&
      (byteOffset(view) !== first.offset + first.filled || byteLength(bufferOf(view)) !== first.bufferLength)
    ) {
      throw new RangeError("The view must start where the request's does, in a buffer of the same length");
    }
    this.respond(count, bufferOf(view));
  }

  /** Ends the first pull, and any that its leftover bytes complete. */
  complete() {
    const first = this.pulls.shift();
    this.spill(first, first.isOrphan ? first.filled : first.filled % first.elementSize);
    const others = this.fillPulls();
    if (!first.isOrphan) this.commit(first);
    each(others, (pull) => this.commit(pull));
  }

  returnBuffers() {
    if (this.pulls.peek().isOrphan) this.pulls.shift();
    const { reader } = this.stream;
    while (reader?.bringsBuffers && reader.requests.length > 0) this.commit(this.pulls.shift());
  }
}

class ReadableByteStreamController {
  constructor() {
    throw illegalConstructor();
  }

  get byobRequest() {
    return unwrap(this, ReadableByteStreamControllerState).currentRequest()?.object ?? null;
  }

  get desiredSize() {
    return unwrap(this, ReadableByteStreamControllerState).desiredSize();
  }

  close() {
    unwrap(this, ReadableByteStreamControllerState).require("close").close();
  }

  /** @param {any} chunk */
  enqueue(chunk) {
    const controller = unwrap(this, ReadableByteStreamControllerState);
    if (byteLength(toView(chunk, "The chunk")) === 0) throw new TypeError("The chunk is empty or detached");
    controller.require("enqueue").enqueue(chunk);
  }

  /** @param {any} reason */
  error(reason = undefined) {
    unwrap(this, ReadableByteStreamControllerState).error(reason);
  }
}
defineInterface(ReadableByteStreamController);

class ReadableStreamBYOBRequestState extends State {
  /** @param {ReadableByteStreamControllerState} controller @param {Uint8Array | null} view Null once it is answered. */
  constructor(controller, view) {
    super();
    this.controller = controller;
    this.view = view;
  }

  /** @param {ArrayBufferView | null} view */
  controllerFor(view) {
    if (!this.view || !view) throw new TypeError("The BYOB request has been answered already");
    if (isDetached(view)) throw new TypeError("The view's buffer has been detached");
    return this.controller;
  }
}

class ReadableStreamBYOBRequest {
  constructor() {
    throw illegalConstructor();
  }

  get view() {
    return unwrap(this, ReadableStreamBYOBRequestState).view;
  }

  /** @param {any} bytesWritten */
  respond(bytesWritten) {
    const request = unwrap(this, ReadableStreamBYOBRequestState);
    const count = toCount(bytesWritten, "The count of bytes");
    request.controllerFor(request.view).respond(count);
  }

  /** @param {any} view */
  respondWithNewView(view) {
    unwrap(this, ReadableStreamBYOBRequestState).controllerFor(toView(view, "The view")).respondWithView(view);
  }
}
defineInterface(ReadableStreamBYOBRequest);

/** @param {Stream} stream @param {Source<ReadableByteStreamControllerState>} source @param {Strategy} strategy */
function controlBytes(stream, source, strategy, autoAllocateChunkSize = 0) {
  const controller = new ReadableByteStreamControllerState(stream, source, strategy);
  controller.autoAllocateChunkSize = autoAllocateChunkSize;
  stream.hasBytes = true;
  instantiate(ReadableByteStreamController, controller).start();
  return controller;
}

/**
 * Closes a stream of the platform's, and gives a waiting reader its buffer back.
 * @param {ReadableByteStreamControllerState} controller @param {ArrayBufferView} [view] That buffer, if it has moved.
 */
function endBytes(controller, view) {
  if (controller.wouldCutElement()) controller.failForPartialElement();
  if (!controller.isOpen()) return;
  controller.close();
  if (controller.stream.status === "closed" && controller.pulls.length > 0)
    controller.respond(0, view && bufferOf(view));
}

module.exports = {
  ReadableByteStreamController, ReadableStreamBYOBRequest, ReadableByteStreamControllerState, controlBytes, endBytes,
  toView,
};
