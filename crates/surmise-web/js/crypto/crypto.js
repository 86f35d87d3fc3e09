// https://w3c.github.io/webcrypto/#crypto-interface

const { binaryKind, byteLength, fillRandom, isShared } = require("../natives.js");
const { TypeError, Uint8Array, includes, slice, uncurried } = require("../intrinsics.js");
const { State, defineInterface, illegalConstructor, instantiate, isView, unwrap } = require("../webidl.js");
const { failure } = require("../failure.js");

const MAX_RANDOM_BYTES = 65536;
const NOT_INTEGERS = ["DataView", "Float16Array", "Float32Array", "Float64Array"];

/** @type {(bytes: Uint8Array) => string} */
const toHex = uncurried("Uint8Array.prototype.toHex");
const uuidBytes = new Uint8Array(16);

class CryptoState extends State {}

class Crypto {
  constructor() {
    throw illegalConstructor();
  }

  get subtle() {
    unwrap(this, CryptoState);
    return require("./subtle.js").subtle;
  }

  /** @param {any} array */
  getRandomValues(array) {
    unwrap(this, CryptoState);
    if (!isView(array) || isShared(array)) throw new TypeError("The argument must be a view of an ArrayBuffer");
    if (includes(NOT_INTEGERS, binaryKind(array)))
      throw failure("TypeMismatchError", "The array must be one of integers");
    if (byteLength(array) > MAX_RANDOM_BYTES) {
      const { QuotaExceededError } = require("../dom/exception.js");
      throw new QuotaExceededError(`One call gives no more than ${MAX_RANDOM_BYTES} bytes`);
    }
    return fillRandom(array);
  }

  randomUUID() {
    unwrap(this, CryptoState);
    const bytes = fillRandom(uuidBytes);
    // Version 4, of the usual variant.
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    const hex = toHex(bytes);
    return `${slice(hex, 0, 8)}-${slice(hex, 8, 12)}-${slice(hex, 12, 16)}-${slice(hex, 16, 20)}-${slice(hex, 20)}`;
  }
}
defineInterface(Crypto);

module.exports = { Crypto, crypto: instantiate(Crypto, new CryptoState()).object };
