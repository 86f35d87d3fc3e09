// From a readable stream to a writable one: https://streams.spec.whatwg.org/#readable-stream-pipe-to

const { fulfill, newPromise, queueMicrotask, reject, upon } = require("../natives.js");
const { TypeError, append, each } = require("../intrinsics.js");
const { State, toDictionary, unwrap } = require("../webidl.js");
const { nothing, rejected, resolved } = require("../promises.js");
const { WritableStreamState } = require("./writable-state.js");

/** @typedef {import("./readable.js").ReadableStreamState} Stream */
/** @typedef {import("../dom/abort.js").AbortSignalState} Signal */
/**
 * @typedef {{ preventAbort: boolean, preventCancel: boolean, preventClose: boolean, signal: Signal | undefined }}
 * Options
 */

/** @param {any} value */
const toDestination = (value) => unwrap(value, WritableStreamState, "The destination");

/** @param {any} value @returns {Options} */
function toPipeOptions(value) {
  const { preventAbort, preventCancel, preventClose, signal } = toDictionary(value, "The options");
  return {
    preventAbort: !!preventAbort,
    preventCancel: !!preventCancel,
    preventClose: !!preventClose,
    signal: signal === undefined ? undefined : require("../dom/abort.js").toSignal(signal),
  };
}

/** Fulfilled when all are, and rejected when the first is. @param {Promise<any>[]} promises */
function all(promises) {
  const result = newPromise();
  let left = promises.length;
  each(promises, (promise) =>
    upon(
      promise,
      () => --left === 0 && fulfill(result),
      (reason) => reject(result, reason),
    ),
  );
  return left === 0 ? resolved() : result;
}

class Pipe extends State {
  done = newPromise();
  isEnding = false;
  /** Fulfilled when the latest chunk has been written, or has failed to be. */
  latestWrite = resolved();
  /** @type {() => void} */
  forgetSignal = nothing;

  /** @param {Stream} source @param {WritableStreamState} destination */
  constructor(source, destination) {
    super();
    this.source = source.unlocked();
    this.destination = destination.unlocked();
    this.reader = source.lock();
    this.writer = destination.lock();
    source.isDisturbed = true;
  }

  /** @param {Options} options */
  start({ preventAbort, preventCancel, preventClose, signal }) {
    const { source, destination } = this;
    if (signal) {
      const aborted = () =>
        this.end(true, signal.reason, () => this.abortBoth(signal.reason, preventAbort, preventCancel));
      if (signal.isAborted()) return aborted();
      this.forgetSignal = signal.onAbort(aborted, true);
    }
    /** @param {any} reason */
    const sourceFailed = (reason) => this.end(true, reason, preventAbort ? undefined : () => destination.abort(reason));
    /** @param {any} reason */
    const destinationFailed = (reason) =>
      this.end(true, reason, preventCancel ? undefined : () => source.cancel(reason));
    const sourceClosed = () => this.end(false, undefined, preventClose ? undefined : () => this.closeDestination());

    if (source.status === "errored") sourceFailed(source.storedError);
    if (destination.status === "errored") destinationFailed(destination.storedError);
    if (source.status === "closed") sourceClosed();
    if (destination.closing || destination.status === "closed") {
      destinationFailed(new TypeError("The destination was closed before all the data could be piped to it"));
    }
    upon(this.reader.closed, sourceClosed, sourceFailed);
    upon(this.writer.closed, nothing, destinationFailed);
    this.readWhenReady();
  }

  readWhenReady() {
    if (!this.isEnding) upon(this.writer.ready, this.read, nothing);
  }

  read = () => {
    if (!this.isEnding) this.reader.read(this);
  };

  /** The sink must not run inside the source's call of `enqueue`. @param {any} value */
  chunk(value) {
    const written = (this.latestWrite = newPromise());
    const note = () => fulfill(written);
    queueMicrotask(() => {
      upon(this.writer.write(value), note, note);
      this.readWhenReady();
    });
  }

  // The reader's `closed` tells of both.
  close() {}
  error() {}

  closeDestination() {
    const { destination } = this;
    if (destination.closing || destination.status === "closed") return resolved();
    return destination.status === "errored" ? rejected(destination.storedError) : destination.close();
  }

  /** @param {any} reason @param {boolean} preventAbort @param {boolean} preventCancel */
  abortBoth(reason, preventAbort, preventCancel) {
    /** @type {Promise<any>[]} */
    const actions = [];
    if (!preventAbort && this.destination.status === "writable") append(actions, this.destination.abort(reason));
    if (!preventCancel && this.source.status === "readable") append(actions, this.source.cancel(reason));
    return all(actions);
  }

  /**
   * Only the first call counts. What has been read is written, and then `action` runs.
   * @param {boolean} hasFailed @param {any} reason @param {(() => Promise<any>) | undefined} action
   */
  end(hasFailed, reason, action) {
    if (this.isEnding) return;
    this.isEnding = true;
    const finish = () => this.finish(hasFailed, reason);
    const act = () => (action ? upon(action(), finish, (error) => this.finish(true, error)) : finish());
    if (this.destination.acceptsWrites()) this.afterWrites(act);
    else act();
  }

  /** @param {() => void} next */
  afterWrites(next) {
    const awaited = this.latestWrite;
    upon(awaited, () => (awaited === this.latestWrite ? next() : this.afterWrites(next)), nothing);
  }

  /** @param {boolean} hasFailed @param {any} reason */
  finish(hasFailed, reason) {
    this.writer.release();
    this.reader.release();
    this.forgetSignal();
    if (hasFailed) reject(this.done, reason);
    else fulfill(this.done);
  }
}

/** @param {Stream} source @param {WritableStreamState} destination @param {Options} options */
function pipe(source, destination, options) {
  const made = new Pipe(source, destination);
  made.start(options);
  return made.done;
}

module.exports = { pipe, toDestination, toPipeOptions };
