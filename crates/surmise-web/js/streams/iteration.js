// A stream as an async iterator, and the other way round.
// https://streams.spec.whatwg.org/#rs-asynciterator

const { fulfill, newPromise, original, queueMicrotask, reject, toPromise } = require("../natives.js");
const { TypeError, asyncIteratorSymbol, create, invoke, iteratorSymbol } = require("../intrinsics.js");
const { State, attach, defineTag, include, isObject, unwrap } = require("../webidl.js");
const { nothing, promised, resolved, then } = require("../promises.js");
const { counting } = require("./strategies.js");
const { newChunkStream } = require("./readable.js");

/** @typedef {import("./readable.js").ReadableStreamState} Stream */

class ReadableStreamIteratorState extends State {
  /** The outcome of the latest call. Each call waits for the one before. @type {Promise<any> | undefined} */
  latest;
  /** How many calls have not ended. */
  waiting = 0;

  /** @param {Stream} stream @param {boolean} preventsCancel */
  constructor(stream, preventsCancel) {
    super();
    this.reader = stream.lock();
    this.preventsCancel = preventsCancel;
  }

  /** @param {() => Promise<any>} step It takes one off `waiting` when it ends. */
  inTurn(step) {
    this.latest = this.waiting++ > 0 && this.latest ? then(this.latest, step, step) : step();
    return this.latest;
  }

  next() {
    const { reader } = this;
    const promise = newPromise();
    /** It takes a job, in which the source can pull ahead. @param {Callback} settle @param {any} outcome */
    const end = (settle, outcome) =>
      queueMicrotask(() => {
        this.waiting--;
        settle(promise, outcome);
      });
    /** @type {ReadRequest} */
    const request = {
      chunk: (value) => end(fulfill, { value, done: false }),
      close() {
        reader.release();
        end(fulfill, { value: undefined, done: true });
      },
      error(reason) {
        reader.release();
        end(reject, reason);
      },
    };
    if (reader.stream) reader.read(request);
    else request.close();
    return promise;
  }

  /** @param {any} value */
  return(value) {
    const { stream } = this.reader;
    const cancelled = stream && !this.preventsCancel ? stream.cancel(value) : resolved();
    this.reader.release();
    return then(
      cancelled,
      () => {
        this.waiting--;
        return { value, done: true };
      },
      (reason) => {
        this.waiting--;
        throw reason;
      },
    );
  }
}

const prototype = create(original("AsyncIterator.prototype"));
include(
  { prototype },
  {
    next() {
      return promised(() => {
        const iterator = unwrap(this, ReadableStreamIteratorState);
        return iterator.inTurn(() => iterator.next());
      });
    },
    /** @param {any} value */
    return(value) {
      return promised(() => {
        const iterator = unwrap(this, ReadableStreamIteratorState);
        return iterator.inTurn(() => iterator.return(value));
      });
    },
  },
);
defineTag(prototype, "ReadableStream AsyncIterator");

/** @param {Stream} stream @param {boolean} preventsCancel */
const iterate = (stream, preventsCancel) =>
  attach(create(prototype), new ReadableStreamIteratorState(stream, preventsCancel)).object;

/** @param {any} result */
function checkResult(result) {
  if (!isObject(result)) throw new TypeError("An iterator's result must be an object");
  return result;
}

/** @param {any} iterable @returns {Stream} */
function streamFrom(iterable) {
  const asyncMethod = iterable?.[asyncIteratorSymbol];
  const isAsync = asyncMethod !== undefined && asyncMethod !== null;
  const method = isAsync ? asyncMethod : iterable?.[iteratorSymbol];
  if (typeof method !== "function") throw new TypeError("A stream can be made only from something iterable");
  const iterator = invoke(method, iterable);
  if (!isObject(iterator)) throw new TypeError("An iterator must be an object");
  const { next } = iterator;

  /** A synchronous iterator may yield promises, as it may to `for await`. @param {any} result */
  function settled(result) {
    if (isAsync) return toPromise(result);
    const { done, value } = checkResult(result);
    return then(toPromise(value), (awaited) => ({ __proto__: null, done, value: awaited }));
  }

  return newChunkStream(
    {
      start: nothing,
      pull: (controller) =>
        then(settled(invoke(next, iterator)), (result) => {
          if (checkResult(result).done) controller.close();
          else controller.enqueue(result.value);
        }),
      cancel(reason) {
        const close = iterator.return;
        if (close === undefined || close === null) return;
        return then(settled(invoke(close, iterator, reason)), (result) => void checkResult(result));
      },
    },
    counting(0),
  ).stream;
}

module.exports = { iterate, streamFrom };
