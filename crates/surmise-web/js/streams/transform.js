// https://streams.spec.whatwg.org/#ts
//
// A write waits until the readable side has pulled, which is how backpressure crosses from one side to the other.

const { fulfill, newPromise, reject, resolve, upon } = require("../natives.js");
const { RangeError, TypeError, create, invoke } = require("../intrinsics.js");
const {
  State, attach, defineFields, defineInterface, illegalConstructor, instantiate, isObject, stateOf, toDictionary,
  unwrap,
} = require("../webidl.js");
const { nothing, promised, resolved, then } = require("../promises.js");
const { bound, counting, markOf, methodOf, toStrategy } = require("./strategies.js");
const { newChunkStream } = require("./readable.js");
const { newWritable } = require("./writable.js");

/** @typedef {TransformStreamDefaultControllerState} Controller */
/**
 * Each may give a promise.
 * @typedef {object} Transformer
 * @property {(chunk: any, controller: Controller) => any} transform
 * @property {(controller: Controller) => any} flush
 * @property {(reason: any) => any} cancel
 */

/** Both sides, and all that joins them. */
class TransformStreamDefaultControllerState extends State {
  started = newPromise();
  hasBackpressure = true;
  /** Fulfilled when `hasBackpressure` next changes. */
  change = newPromise();
  /** The outcome of flushing or cancelling, whichever came first. @type {Promise<any> | undefined} */
  finished;

  /** @param {Transformer} transformer @param {Strategy} writing @param {Strategy} reading */
  constructor(transformer, writing, reading) {
    super();
    /** Dropped when the stream is done with it. @type {Transformer | undefined} */
    this.transformer = transformer;
    const start = () => this.started;
    /** @type {import("./writable-state.js").WritableStreamState} */
    this.input = newWritable().start(
      { start, write: (chunk) => this.write(chunk), close: () => this.close(), abort: (reason) => this.abort(reason) },
      writing,
    );
    /** @type {import("./default-controller.js").ReadableStreamDefaultControllerState} */
    this.output = newChunkStream({ start, pull: () => this.pull(), cancel: (reason) => this.cancel(reason) }, reading);
  }

  /** @param {boolean} hasBackpressure */
  setBackpressure(hasBackpressure) {
    fulfill(this.change);
    this.change = newPromise();
    this.hasBackpressure = hasBackpressure;
  }

  pull() {
    this.setBackpressure(false);
    return this.change;
  }

  /** @param {any} chunk */
  write(chunk) {
    if (!this.hasBackpressure) return this.transform(chunk);
    return then(this.change, () => {
      if (this.input.status === "erroring") throw this.input.storedError;
      return this.transform(chunk);
    });
  }

  /** @param {any} chunk @returns {Promise<any>} */
  transform(chunk) {
    // The readable side is being cancelled, which will fail the writable one.
    if (!this.transformer) return then(this.finished ?? resolved(), this.throwStored, this.throwStored);
    return then(promised(this.transformer.transform, chunk, this), nothing, (reason) => {
      this.error(reason);
      throw reason;
    });
  }

  throwStored = () => {
    throw this.input.storedError;
  };

  /**
   * Runs the transformer's last step, unless one has run, and passes its outcome on to the other side.
   * @param {"flush" | "cancel"} step @param {any} argument @param {{ status: string, storedError: any }} other
   * @param {() => void} succeeded @param {(reason: any) => void} failed
   */
  finish(step, argument, other, succeeded, failed) {
    if (this.finished) return this.finished;
    const { transformer } = this;
    const finished = (this.finished = newPromise());
    // Following a promise takes as long as the sides take to start, so an error from this step has reached them.
    const outcome = promised(() => resolved(transformer?.[step](argument)));
    this.transformer = undefined;
    const fulfilled = () => {
      if (other.status === "errored") return reject(finished, other.storedError);
      succeeded();
      fulfill(finished);
    };
    upon(outcome, fulfilled, (reason) => {
      failed(reason);
      reject(finished, reason);
    });
    return finished;
  }

  close() {
    const { output } = this;
    return this.finish("flush", this, output.stream, () => output.close(), output.fail);
  }

  /** @param {any} reason */
  abort(reason) {
    const { output } = this;
    return this.finish("cancel", reason, output.stream, () => output.error(reason), output.fail);
  }

  /** @param {any} reason */
  cancel(reason) {
    return this.finish(
      "cancel",
      reason,
      this.input,
      () => this.failInput(reason),
      (error) => this.failInput(error),
    );
  }

  /** @param {any} reason */
  failInput(reason) {
    this.transformer = undefined;
    this.input.error(reason);
    if (this.hasBackpressure) this.setBackpressure(false);
  }

  /** @param {any} reason */
  error(reason) {
    this.output.error(reason);
    this.failInput(reason);
  }

  /** @param {any} chunk */
  enqueue(chunk) {
    const output = this.output.require("enqueue");
    try {
      output.enqueue(chunk);
    } catch (error) {
      this.failInput(error);
      throw output.stream.storedError;
    }
    if (!output.wantsChunks() && !this.hasBackpressure) this.setBackpressure(true);
  }
}

class TransformStreamDefaultController {
  constructor() {
    throw illegalConstructor();
  }

  get desiredSize() {
    return unwrap(this, TransformStreamDefaultControllerState).output.desiredSize();
  }

  /** @param {any} chunk */
  enqueue(chunk = undefined) {
    unwrap(this, TransformStreamDefaultControllerState).enqueue(chunk);
  }

  /** @param {any} reason */
  error(reason = undefined) {
    unwrap(this, TransformStreamDefaultControllerState).error(reason);
  }

  terminate() {
    const controller = unwrap(this, TransformStreamDefaultControllerState);
    controller.output.close();
    controller.failInput(new TypeError("The stream has been terminated"));
  }
}
defineInterface(TransformStreamDefaultController);

class TransformStreamState extends State {
  /** @param {any} readable @param {any} writable */
  constructor(readable, writable) {
    super();
    this.readable = readable;
    this.writable = writable;
  }

  /** @returns {any} */
  transferPrototype() {
    const canMove = stateOf(this.readable)?.transferPrototype() && stateOf(this.writable)?.transferPrototype();
    return canMove && TransformStream.prototype;
  }

  /** @param {any} heir */
  transfer(heir) {
    /** @param {any} side */
    const move = (side) => {
      const moved = create(stateOf(side)?.transferPrototype());
      stateOf(side)?.transfer(moved);
      return moved;
    };
    attach(heir, new TransformStreamState(move(this.readable), move(this.writable)));
  }
}

class TransformStream {
  /** @param {any} transformer @param {any} writableStrategy @param {any} readableStrategy */
  constructor(transformer = undefined, writableStrategy = undefined, readableStrategy = undefined) {
    if (transformer !== undefined && !isObject(transformer)) throw new TypeError("The transformer must be an object");
    const writing = toStrategy(writableStrategy, 1);
    const reading = toStrategy(readableStrategy, 0);
    const members = toDictionary(transformer, "The transformer");
    const cancel = bound(transformer, methodOf(members, "cancel"));
    const flush = bound(transformer, methodOf(members, "flush"));
    const { readableType } = members;
    const start = bound(transformer, methodOf(members, "start"));
    const transform = methodOf(members, "transform");
    if (members.writableType !== undefined || readableType !== undefined)
      throw new RangeError("A transformer cannot have a type");
    markOf(reading);

    /** @type {Transformer} */
    const adapted = {
      transform: (chunk, controller) =>
        transform ? invoke(transform, transformer, chunk, controller.object) : controller.enqueue(chunk),
      flush: (controller) => flush(controller.object),
      cancel,
    };
    const controller = new TransformStreamDefaultControllerState(adapted, writing, reading);
    instantiate(TransformStreamDefaultController, controller);
    attach(this, new TransformStreamState(controller.output.stream.object, controller.input.object));
    resolve(controller.started, start(controller.object));
  }
}
defineFields(TransformStream, TransformStreamState, ["readable", "writable"]);
defineInterface(TransformStream);

/**
 * The sides of a transform of the platform's.
 * @param {Transformer["transform"]} transform @param {Transformer["flush"]} flush
 */
function newTransform(transform, flush) {
  const controller = new TransformStreamDefaultControllerState(
    { transform, flush, cancel: nothing },
    counting(1),
    counting(0),
  );
  fulfill(controller.started);
  return { readable: controller.output.stream.object, writable: controller.input.object };
}

module.exports = { TransformStream, TransformStreamDefaultController, newTransform };
