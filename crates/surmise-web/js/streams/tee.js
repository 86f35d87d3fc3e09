// One stream as two: https://streams.spec.whatwg.org/#readable-stream-tee
//
// A chunk is handed on one job late. An error of the source takes that long to arrive, and must not be overtaken.

const { cloneValue, copyOf, newPromise, queueMicrotask, resolve, upon } = require("../natives.js");
const { each, mapped } = require("../intrinsics.js");
const { nothing } = require("../promises.js");
const { ReadableStreamBYOBReaderState } = require("./readers.js");
const { newByteStream, newChunkStream } = require("./readable.js");

/** @typedef {import("./readable.js").ReadableStreamState} Stream */
/** @typedef {{ controller: any, isCancelled: boolean, reason: any, readsAgain: boolean }} Branch */

class Tee {
  isReading = false;
  cancelled = newPromise();
  isSettled = false;
  /** @type {Stream} */
  stream;
  /** @type {any} */
  reader;
  /** @type {Branch[]} */
  branches;

  /** @param {Stream} stream @param {(source: Source<any>) => any} newStream */
  constructor(stream, newStream) {
    this.stream = stream;
    this.reader = this.watch(stream.lock());
    this.branches = mapped([0, 1], () => {
      /** @type {Branch} */
      const branch = { controller: undefined, isCancelled: false, reason: undefined, readsAgain: false };
      const pull = () => this.pull(branch);
      branch.controller = newStream({ start: nothing, pull, cancel: (reason) => this.cancel(branch, reason) });
      return branch;
    });
  }

  /** @param {any} reader @returns {any} */
  watch(reader) {
    upon(reader.closed, nothing, (reason) => {
      if (reader !== this.reader) return;
      this.fail(reason);
      this.settle(undefined);
    });
    return reader;
  }

  /** @param {any} reason */
  fail(reason) {
    each(this.branches, ({ controller }) => controller.error(reason));
  }

  /** Ends the wait of a branch that has been cancelled. @param {any} outcome */
  settle(outcome) {
    if (!this.isSettled) resolve(this.cancelled, outcome);
    this.isSettled = true;
  }

  /** @param {Branch} branch @param {any} reason */
  cancel(branch, reason) {
    const { 0: first, 1: second } = this.branches;
    branch.isCancelled = true;
    branch.reason = reason;
    if (first.isCancelled && second.isCancelled) {
      // Cancelling closes the source, which must not settle this first.
      const wasSettled = this.isSettled;
      this.isSettled = true;
      const outcome = this.stream.cancel([first.reason, second.reason]);
      if (!wasSettled) resolve(this.cancelled, outcome);
    }
    return this.cancelled;
  }

  /** @param {Branch} branch */
  pull(branch) {
    if (this.isReading) {
      branch.readsAgain = true;
      return;
    }
    this.isReading = true;
    this.read(branch);
  }

  /** @param {Branch} _branch */
  read(_branch) {}

  /**
   * @param {(chunk: any) => any} copy Makes the chunk of the other branch.
   * @param {(chunk: any, copy: any) => void} give @param {(view: any) => void} close @returns {ReadRequest}
   */
  request(copy, give, close) {
    const { 0: first, 1: second } = this.branches;
    /** @param {any} chunk */
    const deliver = (chunk) => {
      first.readsAgain = second.readsAgain = false;
      let other;
      try {
        other = copy(chunk);
      } catch (error) {
        this.fail(error);
        return this.settle(this.stream.cancel(error));
      }
      give(chunk, other);
      this.isReading = false;
      if (first.readsAgain || second.readsAgain) this.pull(first.readsAgain ? first : second);
    };
    return {
      chunk: (chunk) => queueMicrotask(() => deliver(chunk)),
      close: (view) => {
        this.isReading = false;
        close(view);
        this.settle(undefined);
      },
      error: () => void (this.isReading = false),
    };
  }

  /**
   * A branch that has been cancelled ignores what it gets.
   * @param {(chunk: any) => any} copy @param {Callback} close
   */
  readChunk(copy, close) {
    const { 0: first, 1: second } = this.branches;
    const request = this.request(
      (chunk) => (second.isCancelled || first.isCancelled ? chunk : copy(chunk)),
      (chunk, other) => {
        first.controller.enqueue(chunk);
        second.controller.enqueue(other);
      },
      () => each(this.branches, ({ controller }) => close(controller)),
    );
    this.reader.read(request);
  }
}

class ChunkTee extends Tee {
  clones = false;

  read() {
    this.readChunk(
      (chunk) => (this.clones ? cloneValue(chunk, []) : chunk),
      (controller) => controller.close(),
    );
  }
}

class ByteTee extends Tee {
  /** Reads into the buffer of the branch that asks, if it has one. @param {Branch} branch */
  read(branch) {
    const { endBytes } = require("./byte-controller.js");
    const view = branch.controller.currentRequest()?.view;
    if (this.reader.bringsBuffers !== !!view) {
      this.reader.release();
      this.reader = this.watch(view ? new ReadableStreamBYOBReaderState(this.stream) : this.stream.lock());
    }
    if (!view) return this.readChunk((chunk) => copyOf(chunk), endBytes);
    const other = this.branches[branch === this.branches[0] ? 1 : 0];
    const request = this.request(
      (chunk) => (other.isCancelled ? undefined : copyOf(chunk)),
      (chunk, copy) => {
        if (branch.controller.pulls.length > 0) branch.controller.respondWithView(chunk);
        if (copy) other.controller.enqueue(copy);
      },
      (empty) => {
        endBytes(branch.controller, empty);
        endBytes(other.controller);
      },
    );
    this.reader.read(view, 1, request);
  }
}

/** @param {Stream} stream @param {boolean} clones Whether the second branch gets clones. @returns {Stream[]} */
function tee(stream, clones) {
  const made = stream.hasBytes ? new ByteTee(stream, newByteStream) : new ChunkTee(stream, newChunkStream);
  if (made instanceof ChunkTee) made.clones = clones;
  return mapped(made.branches, ({ controller }) => controller.stream);
}

module.exports = { tee };
