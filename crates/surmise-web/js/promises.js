// Promises that never look at `Promise` or its prototype.

const { newPromise, resolve, reject, toPromise, upon, markHandled } = require("./natives.js");

/** @template T @param {T | Promise<T>} [value] @returns {Promise<T>} */
function resolved(value) {
  const promise = newPromise();
  resolve(promise, value);
  return promise;
}

/** @param {any} reason @returns {Promise<any>} */
function rejected(reason) {
  const promise = newPromise();
  reject(promise, reason);
  return promise;
}

/** Rejects a promise that no one has to be waiting for. @param {Promise<any>} promise @param {any} reason */
function rejectQuietly(promise, reason) {
  markHandled(promise);
  reject(promise, reason);
  return promise;
}

/** What `run` gives or throws, as a promise. @param {Callback} run @param {any} [first] @param {any} [second] */
function promised(run, first, second) {
  try {
    return toPromise(run(first, second));
  } catch (error) {
    return rejected(error);
  }
}

/** @param {Promise<any>} promise @param {Callback} compute @param {any} [argument] */
function settleWith(promise, compute, argument) {
  try {
    resolve(promise, compute(argument));
  } catch (error) {
    reject(promise, error);
  }
}

/**
 * `promise.then(fulfilled, failed)`
 * @template T @param {Promise<T>} promise @param {(value: T) => any} fulfilled @param {Callback} [failed]
 */
function then(promise, fulfilled, failed) {
  const result = newPromise();
  upon(
    promise,
    (value) => settleWith(result, fulfilled, value),
    (reason) => (failed ? settleWith(result, failed, reason) : reject(result, reason)),
  );
  return result;
}

const nothing = () => undefined;

module.exports = { nothing, promised, rejectQuietly, rejected, resolved, settleWith, then };
