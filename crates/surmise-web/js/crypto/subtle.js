// https://w3c.github.io/webcrypto/#subtlecrypto-interface. Each operation runs within its call.

const natives = require("../natives.js");
const {
  TypeError, Uint8Array, create, each, filtered, includes, publish, setPrototypeOf,
} = require("../intrinsics.js");
const {
  State, defineInterface, excerpt, illegalConstructor, instantiate, isBufferSource, requireArguments, toBufferSource,
  toCount, toEnum, toSequence, unwrap,
} = require("../webidl.js");
const { failure } = require("../failure.js");
const { NO_BYTES, decodeUtf8 } = require("../encoding.js");
const { CryptoKeyState, USAGES, newKey } = require("./key.js");
const { algorithmNamed, firstBits, normalize } = require("./algorithms.js");
const { checkAlg, readJwk, toJwk, writeJwk } = require("./jwk.js");

const {
  bufferOf, byteLength, copyOf, encodeUtf8, fillRandom, fulfill, keyNumbers, newPromise, original, publicHalf, readKey,
  reject, writeKey,
} = natives;

/** @typedef {import("./algorithms.js").Parameters} Parameters */
/** @typedef {import("./key.js").Details} Details */

/** @param {any} value */
const toKey = (value) => unwrap(value, CryptoKeyState, "The key");
/** @param {any} value */
const toData = (value) => toBufferSource(value, "The data");
/** @param {any} value */
const toFormat = (value) => toEnum(value, ["raw", "spki", "pkcs8", "jwk"], "key format");
/** @param {any} value */
const toUsages = (value) => toSequence(value, (usage) => toEnum(usage, USAGES, "key usage"), "The usages");

/** @param {string[]} usages @param {(usage: string) => boolean} isPossible */
function checkUsages(usages, isPossible) {
  each(usages, (usage) => {
    if (!isPossible(usage))
      throw failure("SyntaxError", `A key of this algorithm and type cannot have the usage '${usage}'`);
  });
}

/**
 * @param {string} type @param {Details} details @param {boolean} extractable @param {string[]} usages
 * @param {any} material
 */
function usableKey(type, details, extractable, usages, material) {
  if (type !== "public" && usages.length === 0) throw failure("SyntaxError", `A ${type} key needs at least one usage`);
  return newKey(type, details, extractable, usages, material);
}

/** @param {Parameters} parameters */
const isSecret = ({ algorithm: { family } }) => family === "AES" || family === "HMAC" || family === "KDF";

/** What `surmise-crypto` calls the keys of an algorithm. @param {Parameters} parameters */
function kindOf({ algorithm, namedCurve }) {
  if (algorithm.family !== "EC") return algorithm.family === "RSA" ? "RSA" : algorithm.name;
  if (includes(["P-256", "P-384", "P-521"], namedCurve)) return namedCurve;
  throw failure("NotSupportedError", `The curve '${excerpt(namedCurve)}' is not supported`);
}

/** @param {Parameters} parameters @param {any} material @returns {Details} */
function detailsOf({ algorithm, hash, length, namedCurve }, material) {
  const details = create(null);
  details.name = algorithm.name;
  details.hash = hash;
  details.namedCurve = namedCurve;
  if (algorithm.family === "AES" || algorithm.family === "HMAC") details.length = length ?? 8 * byteLength(material);
  if (algorithm.family === "RSA") {
    const { 0: modulus, 1: exponent } = keyNumbers(material);
    details.modulusLength = 8 * (byteLength(modulus) - 1);
    for (let top = modulus[0]; top > 0; top >>= 1) details.modulusLength++;
    details.publicExponent = exponent;
  }
  return details;
}

/** @param {number} bits */
const isAesLength = (bits) => bits === 128 || bits === 192 || bits === 256;

/**
 * The bits of a new secret key, or null for as many as there are.
 * @param {Parameters} parameters @param {string} zeroError
 */
function secretLength({ algorithm, hash, length }, zeroError) {
  if (algorithm.family === "KDF") return null;
  if (algorithm.family === "AES" && !isAesLength(length))
    throw failure("OperationError", "An AES key has 128, 192 or 256 bits");
  if (length === 0)
    throw zeroError === "TypeError" ? new TypeError("The length is 0") : failure(zeroError, "The length is 0");
  // For HMAC, one block of its hash.
  return length ?? (hash === "SHA-1" || hash === "SHA-256" ? 512 : 1024);
}

/** @param {Parameters} parameters @param {boolean} extractable @param {string[]} usages */
function generateKey(parameters, extractable, usages) {
  const { usages: privateUsages, publicUsages } = parameters.algorithm;
  checkUsages(usages, (usage) => includes(privateUsages, usage) || includes(publicUsages, usage));
  if (isSecret(parameters)) {
    const bits = secretLength(parameters, "OperationError");
    const bytes = firstBits(fillRandom(new Uint8Array((bits + 7) / 8)), bits);
    return usableKey("secret", detailsOf(parameters, bytes), extractable, usages, bytes);
  }
  const handle = natives.generateKey(
    kindOf(parameters),
    parameters.modulusLength,
    parameters.publicExponent ?? NO_BYTES,
  );
  const details = detailsOf(parameters, handle);
  /** @param {string[]} possible */
  const among = (possible) => filtered(usages, (usage) => includes(possible, usage));
  return {
    privateKey: usableKey("private", details, extractable, among(privateUsages), handle),
    publicKey: usableKey("public", details, true, among(publicUsages), publicHalf(handle)),
  };
}

/** @param {Parameters} parameters @param {string} format @param {string} type */
function checkFormat(parameters, format, type) {
  const { name, family } = parameters.algorithm;
  const isKnown = isSecret(parameters)
    ? format === "raw" || (format === "jwk" && family !== "KDF")
    : format !== "raw" || family !== "RSA";
  if (!isKnown) throw failure("NotSupportedError", `${name} keys have no ${format} format`);
  if (format !== "jwk" && (format === "pkcs8") !== (type === "private")) {
    throw failure("InvalidAccessError", `The ${format} format cannot hold a ${type} key`);
  }
}

/** @param {Parameters} parameters @param {Uint8Array} bytes */
function checkSecret({ algorithm, length }, bytes) {
  const bits = 8 * byteLength(bytes);
  if (algorithm.family === "AES" && !isAesLength(bits))
    throw failure("DataError", "An AES key has 128, 192 or 256 bits");
  if (algorithm.family !== "HMAC") return bytes;
  if (bits === 0 || length > bits || length <= bits - 8)
    throw failure("DataError", "The key is empty, or not of that length");
  return firstBits(bytes, length ?? bits);
}

/**
 * @param {string} format @param {any} data Bytes, or a converted JSON Web Key. @param {Parameters} parameters
 * @param {boolean} extractable @param {string[]} usages
 */
function importKey(format, data, parameters, extractable, usages) {
  const { algorithm } = parameters;
  const isPrivate = format === "jwk" ? data.d !== undefined : format === "pkcs8";
  const type = isSecret(parameters) ? "secret" : isPrivate ? "private" : "public";
  checkFormat(parameters, format, type);
  checkUsages(usages, (usage) => includes(type === "public" ? algorithm.publicUsages : algorithm.usages, usage));
  if (algorithm.family === "KDF" && extractable)
    throw failure("SyntaxError", `${algorithm.name} keys cannot be extractable`);

  let material;
  if (format === "jwk") material = readJwk(data, algorithm, kindOf(parameters), extractable, usages);
  else material = type === "secret" ? copyOf(data) : readKey(kindOf(parameters), format, data);
  if (type === "secret") material = checkSecret(parameters, material);
  const details = detailsOf(parameters, material);
  if (format === "jwk") checkAlg(data, details);
  return usableKey(type, details, extractable, usages, material);
}

/** Bytes, or a JSON Web Key with no prototype. @param {string} format @param {CryptoKeyState} key @returns {any} */
function exportKey(format, key) {
  const algorithm = algorithmNamed(key.details.name);
  if (algorithm.family === "KDF") throw failure("NotSupportedError", `${algorithm.name} keys cannot be exported`);
  if (!key.extractable) throw failure("InvalidAccessError", "The key is not extractable");
  checkFormat({ algorithm }, format, key.type);
  if (format === "jwk") return writeJwk(key, algorithm);
  return key.type === "secret" ? copyOf(key.material) : writeKey(key.material, format);
}

/**
 * The key, if it may be used in this way.
 * @param {CryptoKeyState} key @param {Parameters} parameters @param {string} usage
 */
function allowed(key, { algorithm }, usage) {
  if (key.details.name !== algorithm.name) throw failure("InvalidAccessError", `The key is for ${key.details.name}`);
  if (!includes(key.allowed, usage)) throw failure("InvalidAccessError", `The key lacks the usage '${usage}'`);
  return key;
}

/** @param {"encrypt" | "decrypt" | "sign"} operation @param {any} algorithm @param {any} given @param {any} data */
function transform(operation, algorithm, given, data) {
  const key = toKey(given);
  toData(data);
  const parameters = normalize(algorithm, operation);
  return bufferOf(parameters.algorithm.run[operation](parameters, allowed(key, parameters, operation), data));
}

class SubtleCryptoState extends State {}

/**
 * What every method does.
 * @param {any} receiver @param {number} given @param {number} needed @param {() => any} body
 */
function operate(receiver, given, needed, body) {
  const promise = newPromise();
  try {
    unwrap(receiver, SubtleCryptoState);
    requireArguments(given, needed, "The operation");
    fulfill(promise, body());
  } catch (error) {
    reject(promise, error);
  }
  return promise;
}

class SubtleCrypto {
  constructor() {
    throw illegalConstructor();
  }

  /** @param {any} algorithm @param {any} key @param {any} data */
  encrypt(algorithm, key, data) {
    return operate(this, arguments.length, 3, () => transform("encrypt", algorithm, key, data));
  }

  /** @param {any} algorithm @param {any} key @param {any} data */
  decrypt(algorithm, key, data) {
    return operate(this, arguments.length, 3, () => transform("decrypt", algorithm, key, data));
  }

  /** @param {any} algorithm @param {any} key @param {any} data */
  sign(algorithm, key, data) {
    return operate(this, arguments.length, 3, () => transform("sign", algorithm, key, data));
  }

  /** @param {any} algorithm @param {any} key @param {any} signature @param {any} data */
  verify(algorithm, key, signature, data) {
    return operate(this, arguments.length, 4, () => {
      key = toKey(key);
      toBufferSource(signature, "The signature");
      toData(data);
      const parameters = normalize(algorithm, "verify");
      return parameters.algorithm.run.verify(parameters, allowed(key, parameters, "verify"), signature, data);
    });
  }

  /** @param {any} algorithm @param {any} data */
  digest(algorithm, data) {
    return operate(this, arguments.length, 2, () => {
      toData(data);
      return bufferOf(natives.digest(normalize(algorithm, "digest").algorithm.name, data));
    });
  }

  /** @param {any} algorithm @param {any} extractable @param {any} usages */
  generateKey(algorithm, extractable, usages) {
    return operate(this, arguments.length, 3, () => {
      usages = toUsages(usages);
      return generateKey(normalize(algorithm, "generateKey"), !!extractable, usages);
    });
  }

  /**
   * @param {any} algorithm @param {any} baseKey @param {any} derivedType @param {any} extractable @param {any} usages
   */
  deriveKey(algorithm, baseKey, derivedType, extractable, usages) {
    return operate(this, arguments.length, 5, () => {
      baseKey = toKey(baseKey);
      usages = toUsages(usages);
      const parameters = normalize(algorithm, "deriveBits");
      const derived = normalize(derivedType, "importKey");
      const sized = normalize(derivedType, "keyLength");
      allowed(baseKey, parameters, "deriveKey");
      const bytes = parameters.algorithm.run.deriveBits(parameters, baseKey, secretLength(sized, "TypeError"));
      return importKey("raw", bytes, derived, !!extractable, usages);
    });
  }

  /** @param {any} algorithm @param {any} baseKey @param {any} length */
  deriveBits(algorithm, baseKey, length = null) {
    return operate(this, arguments.length, 2, () => {
      baseKey = toKey(baseKey);
      const bits = length === null ? null : toCount(length, "The length", 2 ** 32 - 1);
      const parameters = normalize(algorithm, "deriveBits");
      return bufferOf(
        parameters.algorithm.run.deriveBits(parameters, allowed(baseKey, parameters, "deriveBits"), bits),
      );
    });
  }

  /** @param {any} format @param {any} data @param {any} algorithm @param {any} extractable @param {any} usages */
  importKey(format, data, algorithm, extractable, usages) {
    return operate(this, arguments.length, 5, () => {
      format = toFormat(format);
      const hasBytes = isBufferSource(data);
      if (!hasBytes) data = toJwk(data);
      usages = toUsages(usages);
      const parameters = normalize(algorithm, "importKey");
      if (hasBytes === (format === "jwk")) throw new TypeError(`The key data does not fit the ${format} format`);
      return importKey(format, data, parameters, !!extractable, usages);
    });
  }

  /** @param {any} format @param {any} key */
  exportKey(format, key) {
    return operate(this, arguments.length, 2, () => {
      format = toFormat(format);
      const exported = exportKey(format, toKey(key));
      return format === "jwk" ? publish(exported) : bufferOf(exported);
    });
  }

  /** @param {any} format @param {any} key @param {any} wrappingKey @param {any} algorithm */
  wrapKey(format, key, wrappingKey, algorithm) {
    return operate(this, arguments.length, 4, () => {
      format = toFormat(format);
      key = toKey(key);
      wrappingKey = toKey(wrappingKey);
      const parameters = normalize(algorithm, "wrapKey");
      allowed(wrappingKey, parameters, "wrapKey");
      let exported = exportKey(format, key);
      if (format === "jwk") {
        setPrototypeOf(exported.key_ops, null);
        let json = original("JSON.stringify")(exported);
        while (parameters.algorithm.name === "AES-KW" && json.length % 8 !== 0) json += " ";
        exported = encodeUtf8(json);
      }
      return bufferOf(parameters.algorithm.run.encrypt(parameters, wrappingKey, exported));
    });
  }

  /**
   * @param {any} format @param {any} wrapped @param {any} unwrappingKey @param {any} algorithm
   * @param {any} keyAlgorithm @param {any} extractable @param {any} usages
   */
  unwrapKey(format, wrapped, unwrappingKey, algorithm, keyAlgorithm, extractable, usages) {
    return operate(this, arguments.length, 7, () => {
      format = toFormat(format);
      toData(wrapped);
      unwrappingKey = toKey(unwrappingKey);
      usages = toUsages(usages);
      const parameters = normalize(algorithm, "unwrapKey");
      const keyParameters = normalize(keyAlgorithm, "importKey");
      const bytes = parameters.algorithm.run.decrypt(
        parameters,
        allowed(unwrappingKey, parameters, "unwrapKey"),
        wrapped,
      );
      return importKey(format, format === "jwk" ? parseJwk(bytes) : bytes, keyParameters, !!extractable, usages);
    });
  }
}
defineInterface(SubtleCrypto);

/** The parser's message would show part of the secret. @param {Uint8Array} bytes */
function parseJwk(bytes) {
  try {
    return toJwk(setPrototypeOf(original("JSON.parse")(decodeUtf8(bytes)), null));
  } catch {
    throw failure("DataError", "The unwrapped data is not a JSON Web Key");
  }
}

module.exports = { SubtleCrypto, subtle: instantiate(SubtleCrypto, new SubtleCryptoState()).object };
