// The queue of a readable stream, and the pulling that keeps it full.
// https://streams.spec.whatwg.org/#rs-default-controller-class

const { upon } = require("../natives.js");
const { TypeError } = require("../intrinsics.js");
const { State, defineInterface, illegalConstructor, instantiate, unwrap } = require("../webidl.js");
const { promised, resolved } = require("../promises.js");
const { Queue } = require("../queue.js");
const { checkSize, markOf, sizeOf } = require("./strategies.js");

/** @typedef {import("./readable.js").ReadableStreamState} Stream */

/** What both kinds of controller share. */
class Controller extends State {
  /** @type {Queue<any>} */
  queue = new Queue();
  isStarted = false;
  /** The stream closes once the queue is empty. */
  isClosing = false;
  isPulling = false;
  pullsAgain = false;

  /** @param {Stream} stream @param {Source<any>} source @param {Strategy} strategy */
  constructor(stream, source, strategy) {
    super();
    this.stream = stream;
    /** Dropped when the stream is done with it. @type {Source<any> | undefined} */
    this.source = source;
    this.highWaterMark = markOf(strategy);
    this.size = strategy.size;
    stream.controller = this;
  }

  start() {
    const started = () => {
      this.isStarted = true;
      this.pullIfNeeded();
    };
    upon(resolved(this.source?.start(this)), started, this.fail);
  }

  /** @param {any} reason */
  fail = (reason) => this.error(reason);

  pulled = () => {
    this.isPulling = false;
    if (!this.pullsAgain) return;
    this.pullsAgain = false;
    this.pullIfNeeded();
  };

  isOpen() {
    return !this.isClosing && this.stream.status === "readable";
  }

  desiredSize() {
    const { status } = this.stream;
    return status === "readable" ? this.highWaterMark - this.queue.totalSize : status === "closed" ? 0 : null;
  }

  wantsChunks() {
    return this.isStarted && this.isOpen() && (this.stream.isAwaited() || this.highWaterMark > this.queue.totalSize);
  }

  pullIfNeeded() {
    if (!this.wantsChunks() || !this.source) return;
    if (this.isPulling) {
      this.pullsAgain = true;
      return;
    }
    this.isPulling = true;
    upon(promised(this.source.pull, this), this.pulled, this.fail);
  }

  /** After a chunk has left the queue. */
  drained() {
    if (this.isClosing && this.queue.length === 0) this.finish();
    else this.pullIfNeeded();
  }

  finish() {
    this.source = this.size = undefined;
    this.stream.close();
  }

  discard() {
    this.queue.clear();
    this.source = this.size = undefined;
  }

  close() {
    if (!this.isOpen()) return;
    this.isClosing = true;
    if (this.queue.length === 0) this.finish();
  }

  /** @param {any} reason */
  error(reason) {
    if (this.stream.status !== "readable") return;
    this.discard();
    this.stream.error(reason);
  }

  /** @param {any} reason */
  cancel(reason) {
    const { source } = this;
    this.discard();
    return source ? promised(source.cancel, reason) : resolved();
  }

  /** The stream has a reader. @param {ReadRequest} request */
  read(request) {
    if (this.queue.length === 0) {
      this.stream.reader?.requests.push(request);
      this.pullIfNeeded();
      return;
    }
    const chunk = this.queue.shift();
    this.drained();
    request.chunk(chunk);
  }

  /** The reader is letting go. */
  release() {}

  /** Throws unless a script may close or enqueue now. @param {string} verb */
  require(verb) {
    if (!this.isOpen()) throw new TypeError(`Cannot ${verb}: the stream is closed or has failed`);
    return this;
  }
}

class ReadableStreamDefaultControllerState extends Controller {
  /** @param {any} chunk */
  enqueue(chunk) {
    if (!this.isOpen()) return;
    if (this.stream.isAwaited()) {
      this.stream.reader?.requests.shift().chunk(chunk);
    } else {
      try {
        this.queue.push(chunk, checkSize(sizeOf(this.size, chunk)));
      } catch (error) {
        this.error(error);
        throw error;
      }
    }
    this.pullIfNeeded();
  }
}

class ReadableStreamDefaultController {
  constructor() {
    throw illegalConstructor();
  }

  get desiredSize() {
    return unwrap(this, ReadableStreamDefaultControllerState).desiredSize();
  }

  close() {
    unwrap(this, ReadableStreamDefaultControllerState).require("close").close();
  }

  /** @param {any} chunk */
  enqueue(chunk = undefined) {
    unwrap(this, ReadableStreamDefaultControllerState).require("enqueue").enqueue(chunk);
  }

  /** @param {any} reason */
  error(reason = undefined) {
    unwrap(this, ReadableStreamDefaultControllerState).error(reason);
  }
}
defineInterface(ReadableStreamDefaultController);

/** @param {Stream} stream @param {Source<ReadableStreamDefaultControllerState>} source @param {Strategy} strategy */
function controlChunks(stream, source, strategy) {
  const controller = new ReadableStreamDefaultControllerState(stream, source, strategy);
  instantiate(ReadableStreamDefaultController, controller).start();
  return controller;
}

module.exports = { ReadableStreamDefaultController, Controller, ReadableStreamDefaultControllerState, controlChunks };
