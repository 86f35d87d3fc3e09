// https://html.spec.whatwg.org/#structured-cloning. `clone.rs` copies, and here are the transfers.

const { aliasBuffer, binaryKind, cloneValue, detachBuffer, isDetached, isShared } = require("./natives.js");
const { TypeError, append, create, each, mapped, newTable } = require("./intrinsics.js");
const { isObject, stateOf, toDictionary, toSequence } = require("./webidl.js");
const { failure } = require("./failure.js");

/** @param {any} item */
const isMovableBuffer = (item) => binaryKind(item) === "ArrayBuffer" && !isShared(item) && !isDetached(item);

/** @param {any} item */
function checkMovable(item) {
  if (!isMovableBuffer(item) && !stateOf(item)?.transferPrototype()) {
    throw failure("DataCloneError", "An item of the transfer list cannot be transferred");
  }
}

/**
 * The copy, and the objects that have taken over from those in `transfers`.
 * @param {any} value @param {any[]} transfers
 */
function cloneWith(value, transfers) {
  /** @type {any[]} */
  const moved = [];
  const listed = transfers.length > 1 ? newTable() : undefined;
  const heirs = mapped(transfers, (item) => {
    checkMovable(item);
    if (listed?.has(item)) throw failure("DataCloneError", "The transfer list has an item twice");
    listed?.set(item, true);
    const heir = isMovableBuffer(item) ? aliasBuffer(item) : create(stateOf(item)?.transferPrototype());
    append(moved, item);
    append(moved, heir);
    return heir;
  });
  const copy = cloneValue(value, moved);
  // A getter may have used one of them meanwhile.
  each(transfers, checkMovable);
  each(transfers, (item, index) => {
    // An earlier item may have taken this one along, as a transform stream does its sides.
    checkMovable(item);
    if (isMovableBuffer(item)) detachBuffer(item);
    else stateOf(item)?.transfer(heirs[index]);
  });
  return { copy, heirs };
}

/** @param {any} item */
function toTransferable(item) {
  if (!isObject(item)) throw new TypeError("The transfer list must hold objects");
  return item;
}

/** @param {any} list @param {any} [method] */
const toTransferList = (list, method) => toSequence(list, toTransferable, "The transfer list", method);

/** @param {any} options */
function transferListOf(options) {
  const { transfer } = toDictionary(options, "The options");
  return transfer === undefined ? [] : toTransferList(transfer);
}

module.exports = {
  cloneWith,
  toTransferList,
  transferListOf,

  /** @param {any} value @param {any} options */
  cloneWithOptions: (value, options) => cloneWith(value, transferListOf(options)).copy,
};
