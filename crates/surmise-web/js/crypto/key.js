// https://w3c.github.io/webcrypto/#cryptokey-interface

const { copyOf } = require("../natives.js");
const { create, filtered, includes, mapped, publish } = require("../intrinsics.js");
const { State, defineFields, defineInterface, illegalConstructor, instantiate } = require("../webidl.js");

const USAGES = ["encrypt", "decrypt", "sign", "verify", "deriveKey", "deriveBits", "wrapKey", "unwrapKey"];

/**
 * What a key knows of its algorithm, with no prototype.
 * @typedef {object} Details
 * @property {string} name
 * @property {string} [hash]
 * @property {number} [length]
 * @property {string} [namedCurve]
 * @property {number} [modulusLength]
 * @property {Uint8Array} [publicExponent]
 */

/** @param {Details} details */
function describeAlgorithm({ name, hash, length, namedCurve, modulusLength, publicExponent }) {
  const algorithm = create(null);
  algorithm.name = name;
  if (modulusLength !== undefined) algorithm.modulusLength = modulusLength;
  if (publicExponent) algorithm.publicExponent = copyOf(publicExponent);
  if (hash) algorithm.hash = { name: hash };
  if (length !== undefined) algorithm.length = length;
  if (namedCurve) algorithm.namedCurve = namedCurve;
  return publish(algorithm);
}

class CryptoKeyState extends State {
  /**
   * @param {string} type @param {Details} details @param {boolean} extractable @param {string[]} allowed
   * @param {any} material The bytes of a secret key, or the handle of any other.
   */
  constructor(type, details, extractable, allowed, material) {
    super();
    this.type = type;
    this.details = details;
    this.extractable = extractable;
    this.allowed = filtered(USAGES, (usage) => includes(allowed, usage));
    this.material = material;
    // Scripts get copies, so that changing those changes nothing.
    this.algorithm = describeAlgorithm(details);
    this.usages = mapped(this.allowed, (usage) => usage);
  }

  /** @returns {any} */
  clone() {
    return newKey(this.type, this.details, this.extractable, this.allowed, this.material);
  }
}

class CryptoKey {
  constructor() {
    throw illegalConstructor();
  }
}
defineFields(CryptoKey, CryptoKeyState, ["type", "extractable", "algorithm", "usages"]);
defineInterface(CryptoKey);

/**
 * @param {string} type @param {Details} details @param {boolean} extractable @param {string[]} usages
 * @param {any} material
 */
const newKey = (type, details, extractable, usages, material) =>
  instantiate(CryptoKey, new CryptoKeyState(type, details, extractable, usages, material)).object;

module.exports = { CryptoKey, CryptoKeyState, USAGES, newKey };
