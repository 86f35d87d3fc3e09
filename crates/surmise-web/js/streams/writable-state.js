// The state of a writable stream: https://streams.spec.whatwg.org/#ws-class
//
// One operation of the sink runs at a time. A failure or an abort first makes the stream "erroring", and takes effect
// once the sink has started and its running operation has ended.

const { fulfill, isPending, newPromise, reject, upon } = require("../natives.js");
const { TypeError } = require("../intrinsics.js");
const { State, attach } = require("../webidl.js");
const { promised, rejectQuietly, rejected, resolved } = require("../promises.js");
const { Queue } = require("../queue.js");
const { checkSize, markOf, sizeOf } = require("./strategies.js");

/**
 * The same promise if it is pending, and otherwise a new one, rejected.
 * @param {Promise<any>} promise @param {any} reason
 */
const failed = (promise, reason) => rejectQuietly(isPending(promise) ? promise : newPromise(), reason);

class WritableStreamState extends State {
  /** @type {"writable" | "erroring" | "errored" | "closed"} */
  status = "writable";
  /** @type {any} */
  storedError;
  /** @type {WritableStreamDefaultWriterState | undefined} */
  writer;
  /** The first is the one that the sink is writing, if it is. @type {Queue<{ chunk: any, promise: Promise<any> }>} */
  writes = new Queue();
  isStarted = false;
  /** Whether the sink is writing or closing. */
  isBusy = false;
  hasBackpressure = false;
  /** From the call of `close` until the sink has answered. @type {Promise<any> | undefined} */
  closing;
  /** @type {{ promise: Promise<any>, reason: any, wasErroring: boolean } | undefined} */
  pendingAbort;
  /** What scripts get as the controller. @type {any} */
  controller;
  /**
   * The controller's signal, once someone has asked for it.
   * @type {import("../dom/abort.js").AbortSignalState | undefined}
   */
  signal;
  /** Dropped when the stream is done with it. @type {Sink | undefined} */
  sink;
  highWaterMark = 1;
  /** @type {Strategy["size"]} */
  size;

  describe() {
    return ["locked", !!this.writer, "state", this.status];
  }

  /** @param {Sink} sink @param {Strategy} strategy */
  start(sink, strategy) {
    this.highWaterMark = markOf(strategy);
    this.size = strategy.size;
    this.sink = sink;
    this.updateBackpressure();
    const started = () => {
      this.isStarted = true;
      this.advance();
    };
    upon(resolved(sink.start(this.controller)), started, (reason) => {
      this.isStarted = true;
      this.sinkFailed(reason);
    });
    return this;
  }

  unlocked() {
    if (this.writer) throw new TypeError("The stream is locked to a writer");
    return this;
  }

  /** Locks the stream to a writer of the platform's. */
  lock() {
    return new WritableStreamDefaultWriterState(this);
  }

  abortSignal() {
    return (this.signal ??= require("../dom/abort.js").newSignal());
  }

  hasEnded() {
    return this.status === "closed" || this.status === "errored";
  }

  isFailing() {
    return this.status === "erroring" || this.status === "errored";
  }

  acceptsWrites() {
    return this.status === "writable" && !this.closing;
  }

  dropSink() {
    const { sink } = this;
    this.sink = this.size = undefined;
    return sink;
  }

  updateBackpressure() {
    const hasBackpressure = this.highWaterMark - this.writes.totalSize <= 0;
    if (!this.acceptsWrites() || hasBackpressure === this.hasBackpressure) return;
    this.hasBackpressure = hasBackpressure;
    if (this.writer && hasBackpressure) this.writer.ready = newPromise();
    else if (this.writer) fulfill(this.writer.ready);
  }

  /** Starts the sink's next operation, if it is free and there is one. */
  advance() {
    if (!this.isStarted || this.isBusy) return;
    if (this.status === "erroring") this.finishErroring();
    else if (this.status === "writable" && this.writes.length > 0) this.writeFirst();
    else if (this.status === "writable" && this.closing) this.closeSink(this.closing);
  }

  writeFirst() {
    const { chunk, promise } = this.writes.peek();
    this.isBusy = true;
    const written = () => {
      this.isBusy = false;
      this.writes.shift();
      fulfill(promise);
      this.updateBackpressure();
      this.advance();
    };
    upon(promised(/** @type {Sink} */ (this.sink).write, chunk, this.controller), written, (reason) => {
      this.isBusy = false;
      this.writes.shift();
      reject(promise, reason);
      if (this.status === "writable") this.dropSink();
      this.sinkFailed(reason);
    });
  }

  /** @param {Promise<any>} promise */
  closeSink(promise) {
    this.isBusy = true;
    /** @param {Callback} settle @param {any} [reason] */
    const answer = (settle, reason) => {
      settle(promise, reason);
      if (this.pendingAbort) settle(this.pendingAbort.promise, reason);
      this.isBusy = false;
      this.closing = this.pendingAbort = undefined;
    };
    const closed = () => {
      answer(fulfill);
      this.status = "closed";
      this.storedError = undefined;
      if (this.writer) fulfill(this.writer.closed);
    };
    upon(promised(/** @type {Sink} */ (this.dropSink()).close), closed, (reason) => {
      answer(reject, reason);
      this.sinkFailed(reason);
    });
  }

  /** @param {any} reason */
  sinkFailed(reason) {
    if (this.status === "writable") this.startErroring(reason);
    else this.finishErroring();
  }

  /** A failure that the controller reports. @param {any} reason */
  error(reason) {
    if (this.status !== "writable") return;
    this.dropSink();
    this.startErroring(reason);
  }

  /** @param {any} reason */
  startErroring(reason) {
    this.status = "erroring";
    this.storedError = reason;
    if (this.writer) this.writer.ready = failed(this.writer.ready, reason);
    this.advance();
  }

  finishErroring() {
    const { pendingAbort, storedError } = this;
    this.status = "errored";
    this.pendingAbort = undefined;
    this.writes.clear(({ promise }) => reject(promise, storedError));
    /** @param {Callback} settle @param {any} [outcome] */
    const end = (settle, outcome) => {
      if (pendingAbort) settle(pendingAbort.promise, outcome);
      if (this.closing) reject(this.closing, storedError);
      this.closing = undefined;
      if (this.writer) rejectQuietly(this.writer.closed, storedError);
    };
    const sink = this.dropSink();
    if (!pendingAbort || pendingAbort.wasErroring || !sink) return end(reject, storedError);
    upon(
      promised(sink.abort, pendingAbort.reason),
      () => end(fulfill),
      (reason) => end(reject, reason),
    );
  }

  /** @param {any} reason @returns {Promise<any>} */
  abort(reason) {
    if (!this.hasEnded()) this.abortSignal().abort(reason);
    // A listener of the signal may have ended the stream.
    if (this.hasEnded()) return resolved();
    if (this.pendingAbort) return this.pendingAbort.promise;
    const promise = newPromise();
    this.pendingAbort = { promise, reason, wasErroring: this.status === "erroring" };
    if (this.status === "writable") this.startErroring(reason);
    return promise;
  }

  /** @returns {Promise<any>} */
  close() {
    if (this.closing || this.hasEnded())
      return rejected(new TypeError("The stream is closing, is closed or has failed"));
    const promise = (this.closing = newPromise());
    if (this.writer && this.status === "writable") fulfill(this.writer.ready);
    this.advance();
    return promise;
  }

  /** @returns {any} */
  transferPrototype() {
    return this.writer ? undefined : require("./writable.js").WritableStream.prototype;
  }

  /** @param {any} heir */
  transfer(heir) {
    require("./transfer.js").transferWritable(this, attach(heir, new WritableStreamState()));
  }
}

const released = () => new TypeError("The writer has been released");

class WritableStreamDefaultWriterState extends State {
  ready = newPromise();
  closed = newPromise();

  /** @param {WritableStreamState} stream */
  constructor(stream) {
    super();
    /** Until it is released. @type {WritableStreamState | undefined} */
    this.stream = stream.unlocked();
    stream.writer = this;
    if (stream.isFailing()) rejectQuietly(this.ready, stream.storedError);
    else if (!stream.acceptsWrites() || !stream.hasBackpressure) fulfill(this.ready);
    if (stream.status === "errored") rejectQuietly(this.closed, stream.storedError);
    if (stream.status === "closed") fulfill(this.closed);
  }

  lockedStream() {
    if (!this.stream) throw released();
    return this.stream;
  }

  desiredSize() {
    const stream = this.lockedStream();
    return stream.isFailing() ? null : stream.status === "closed" ? 0 : stream.highWaterMark - stream.writes.totalSize;
  }

  /** @param {any} chunk @returns {Promise<any>} */
  write(chunk) {
    const { stream } = this;
    if (!stream) return rejected(released());
    let size = 1;
    try {
      size = sizeOf(stream.size, chunk);
      if (stream.acceptsWrites()) checkSize(size);
    } catch (error) {
      stream.error(error);
    }
    // The strategy's code may have done anything.
    if (stream !== this.stream) return rejected(released());
    if (stream.status === "errored") return rejected(stream.storedError);
    if (stream.closing || stream.status === "closed")
      return rejected(new TypeError("The stream is closing or is closed"));
    if (stream.status === "erroring") return rejected(stream.storedError);
    const promise = newPromise();
    stream.writes.push({ chunk, promise }, size);
    stream.updateBackpressure();
    stream.advance();
    return promise;
  }

  release() {
    if (!this.stream) return;
    const error = released();
    this.ready = failed(this.ready, error);
    this.closed = failed(this.closed, error);
    this.stream.writer = undefined;
    this.stream = undefined;
  }
}

module.exports = { WritableStreamDefaultWriterState, WritableStreamState };
