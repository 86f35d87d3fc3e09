// The interfaces of writable streams: https://streams.spec.whatwg.org/#ws

const { RangeError, TypeError, invoke } = require("../intrinsics.js");
const {
  State, attach, defineInterface, illegalConstructor, instantiate, isObject, toDictionary, unwrap,
} = require("../webidl.js");
const { nothing, promised } = require("../promises.js");
const { bound, methodOf, toStrategy } = require("./strategies.js");
const { WritableStreamDefaultWriterState, WritableStreamState } = require("./writable-state.js");

/** @param {any} sink @returns {Sink} */
function toSink(sink) {
  const members = toDictionary(sink, "The sink");
  const abort = bound(sink, methodOf(members, "abort"));
  const close = methodOf(members, "close");
  const start = bound(sink, methodOf(members, "start"));
  const { type } = members;
  const write = methodOf(members, "write");
  if (type !== undefined) throw new RangeError("A sink cannot have a type");
  return {
    start,
    write: write ? (chunk, controller) => invoke(write, sink, chunk, controller) : nothing,
    close: close ? () => invoke(close, sink) : nothing,
    abort,
  };
}

class WritableStream {
  /** @param {any} sink @param {any} queuing */
  constructor(sink = undefined, queuing = undefined) {
    if (sink !== undefined && !isObject(sink)) throw new TypeError("The sink must be an object");
    const strategy = toStrategy(queuing, 1);
    const adapted = toSink(sink);
    const stream = attach(this, new WritableStreamState());
    stream.controller = instantiate(
      WritableStreamDefaultController,
      new WritableStreamDefaultControllerState(stream),
    ).object;
    stream.start(adapted, strategy);
  }

  get locked() {
    return unwrap(this, WritableStreamState).writer !== undefined;
  }

  /** @param {any} reason */
  abort(reason = undefined) {
    return promised(() => unwrap(this, WritableStreamState).unlocked().abort(reason));
  }

  close() {
    return promised(() => unwrap(this, WritableStreamState).unlocked().close());
  }

  getWriter() {
    return instantiate(WritableStreamDefaultWriter, unwrap(this, WritableStreamState).lock()).object;
  }
}
defineInterface(WritableStream);

/** @param {any} receiver */
const writerOf = (receiver) => unwrap(receiver, WritableStreamDefaultWriterState);

class WritableStreamDefaultWriter {
  /** @param {any} stream */
  constructor(stream) {
    attach(this, unwrap(stream, WritableStreamState, "The stream").lock());
  }

  get closed() {
    return promised(() => writerOf(this).closed);
  }

  get desiredSize() {
    return writerOf(this).desiredSize();
  }

  get ready() {
    return promised(() => writerOf(this).ready);
  }

  /** @param {any} reason */
  abort(reason = undefined) {
    return promised(() => writerOf(this).lockedStream().abort(reason));
  }

  close() {
    return promised(() => writerOf(this).lockedStream().close());
  }

  releaseLock() {
    writerOf(this).release();
  }

  /** @param {any} chunk */
  write(chunk = undefined) {
    return promised(() => writerOf(this).write(chunk));
  }
}
defineInterface(WritableStreamDefaultWriter);

class WritableStreamDefaultControllerState extends State {
  /** @param {WritableStreamState} stream */
  constructor(stream) {
    super();
    this.stream = stream;
  }
}

class WritableStreamDefaultController {
  constructor() {
    throw illegalConstructor();
  }

  get signal() {
    return unwrap(this, WritableStreamDefaultControllerState).stream.abortSignal().object;
  }

  /** @param {any} reason */
  error(reason = undefined) {
    unwrap(this, WritableStreamDefaultControllerState).stream.error(reason);
  }
}
defineInterface(WritableStreamDefaultController);

const newWritable = () => instantiate(WritableStream, new WritableStreamState());

module.exports = { WritableStream, WritableStreamDefaultController, WritableStreamDefaultWriter, newWritable };
