// How much a stream queues: https://streams.spec.whatwg.org/#qs

const { RangeError, TypeError, invoke } = require("../intrinsics.js");
const {
  State, attach, defineFields, defineInterface, optional, toDictionary, toOptionalCallback, unwrap,
} = require("../webidl.js");
const { nothing } = require("../promises.js");

/** @param {any} value */
const toNumber = (value) => +value;

/** Its high-water mark is checked later, by `markOf`. @template T @param {any} value @param {T} otherwise */
function toStrategy(value, otherwise) {
  const strategy = toDictionary(value, "The strategy");
  const highWaterMark = optional(strategy.highWaterMark, toNumber, otherwise);
  return { highWaterMark, size: toOptionalCallback(strategy.size, "The strategy's size") };
}

/** @param {Strategy} strategy */
function markOf({ highWaterMark }) {
  if (!(highWaterMark >= 0)) throw new RangeError("The high-water mark must be a number, and not negative");
  return highWaterMark;
}

/** @param {number} highWaterMark @returns {Strategy} */
const counting = (highWaterMark) => ({ highWaterMark, size: undefined });

/** @param {Strategy["size"]} size @param {any} chunk */
function sizeOf(size, chunk) {
  return size ? +size(chunk) : 1;
}

/** @param {number} size */
function checkSize(size) {
  if (!(size >= 0 && size < Infinity)) throw new RangeError("A chunk's size must be finite, and not negative");
  return size;
}

/** A method of a script's source, sink or transformer, which may lack it. @param {any} holder @param {string} name */
function methodOf(holder, name) {
  return toOptionalCallback(holder[name], `The stream's ${name}`);
}

/** @param {any} holder @param {Callback | undefined} method @returns {(value: any) => any} */
const bound = (holder, method) => (method ? (value) => invoke(method, holder, value) : nothing);

class QueuingStrategyState extends State {
  /** @param {any} init */
  constructor(init) {
    super();
    const { highWaterMark } = toDictionary(init, "The options");
    if (highWaterMark === undefined) throw new TypeError("A strategy needs a highWaterMark");
    this.highWaterMark = +highWaterMark;
  }
}

class ByteLengthQueuingStrategyState extends QueuingStrategyState {}
class CountQueuingStrategyState extends QueuingStrategyState {}

const BY_BYTES = { size: (/** @type {any} */ chunk) => chunk.byteLength };
const BY_COUNT = { size: () => 1 };

class ByteLengthQueuingStrategy {
  /** @param {any} init */
  constructor(init) {
    attach(this, new ByteLengthQueuingStrategyState(init));
  }

  get size() {
    unwrap(this, ByteLengthQueuingStrategyState);
    return BY_BYTES.size;
  }
}
defineFields(ByteLengthQueuingStrategy, ByteLengthQueuingStrategyState, ["highWaterMark"]);
defineInterface(ByteLengthQueuingStrategy);

class CountQueuingStrategy {
  /** @param {any} init */
  constructor(init) {
    attach(this, new CountQueuingStrategyState(init));
  }

  get size() {
    unwrap(this, CountQueuingStrategyState);
    return BY_COUNT.size;
  }
}
defineFields(CountQueuingStrategy, CountQueuingStrategyState, ["highWaterMark"]);
defineInterface(CountQueuingStrategy);

module.exports = {
  ByteLengthQueuingStrategy, CountQueuingStrategy, bound, checkSize, counting, markOf, methodOf, sizeOf, toStrategy,
};
