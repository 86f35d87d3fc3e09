// The algorithms: what each takes, what its keys may do, and its operations.
// https://w3c.github.io/webcrypto/#algorithm-overview

const natives = require("../natives.js");
const { TypeError, create, each, newTable, setPrototypeOf } = require("../intrinsics.js");
const { excerpt, foldCase, isObject, toBufferSource, toCount, unwrap } = require("../webidl.js");
const { failure } = require("../failure.js");
const { CryptoKeyState } = require("./key.js");

const { aes, agree, areEqual, binaryKind, byteLength, copyOf, encryptOaep, hkdf, hmac, pbkdf2, writeKey } = natives;

/**
 * The members of an algorithm's dictionary, converted.
 * @typedef {{ algorithm: Algorithm } & Dictionary<any>} Parameters
 */
/** A member's name, its conversion, and whether it may be missing. @typedef {[string, Callback, boolean]} Member */
/**
 * @typedef {object} Algorithm
 * @property {string} name
 * @property {"digest" | "AES" | "HMAC" | "KDF" | "EC" | "OKP" | "RSA"} family
 * @property {string[]} usages Those of a secret or private key.
 * @property {string[]} publicUsages
 * @property {Dictionary<Member[] | undefined>} members For each operation that it has, in the order of reading.
 * @property {Dictionary<(parameters: Parameters, key: CryptoKeyState, ...data: any[]) => any>} run
 */

/** @type {Table<string, Algorithm>} */
const ALGORITHMS = newTable();

/** Reads what a script passed for an algorithm. @param {any} given @param {string} operation @returns {Parameters} */
function normalize(given, operation) {
  const isDictionary = isObject(given);
  const label = isDictionary ? given.name : `${given}`;
  if (label === undefined) throw new TypeError("An algorithm needs a name");
  const name = `${label}`;
  const algorithm = ALGORITHMS.get(foldCase(name));
  const members = algorithm?.members[operation];
  if (!algorithm || !members) throw failure("NotSupportedError", `There is no ${operation} for '${excerpt(name)}'`);
  const parameters = create(null);
  parameters.algorithm = algorithm;
  each(members, ({ 0: member, 1: convert, 2: isOptional }) => {
    const value = isDictionary ? given[member] : undefined;
    if (value !== undefined) parameters[member] = convert(value, member);
    else if (!isOptional) throw new TypeError(`${algorithm.name} needs the member '${member}'`);
  });
  return parameters;
}

/** @param {string} name @returns {Member} */
const bytes = (name, isOptional = false) => [name, (value) => copyOf(toBufferSource(value, name)), isOptional];
/** @param {string} name @param {number} bits @returns {Member} */
const integer = (name, bits, isOptional = false) => [name, (value) => toCount(value, name, 2 ** bits - 1), isOptional];

/** @param {any} value */
function toExponent(value) {
  if (binaryKind(value) !== "Uint8Array") throw new TypeError("The public exponent must be a Uint8Array");
  return copyOf(value);
}

/** @type {Member} */
const HASH = ["hash", (value) => normalize(value, "digest").algorithm.name, false];
/** @type {Member} */
const CURVE = ["namedCurve", (value) => `${value}`, false];
/** @type {Member} */
const PUBLIC_KEY = ["public", (value) => unwrap(value, CryptoKeyState, "The public key"), false];

const SIGNING = [["sign"], ["verify"]];
const DERIVING = [["deriveKey", "deriveBits"], []];

/**
 * @param {string} name @param {Algorithm["family"]} family @param {string[][]} usages The private and the public ones.
 * @param {Algorithm["members"]} members @param {Algorithm["run"]} run
 */
function define(name, family, usages, members, run) {
  setPrototypeOf(members, null);
  setPrototypeOf(run, null);
  ALGORITHMS.set(foldCase(name), { name, family, usages: usages[0], publicUsages: usages[1], members, run });
}

each(["SHA-1", "SHA-256", "SHA-384", "SHA-512"], (name) => define(name, "digest", [[], []], { digest: [] }, {}));

/** @param {boolean} decrypts @returns {Algorithm["run"][string]} */
const runAes = (decrypts) => (parameters, key, data) => {
  const { algorithm, iv, counter, length, tagLength, additionalData } = parameters;
  return aes(algorithm.name, decrypts, key.material, iv ?? counter, length ?? tagLength ?? 128, additionalData, data);
};

/** @param {string} name @param {Member[]} members */
function defineAes(name, members) {
  const length = [integer("length", 16)];
  const isWrapper = name === "AES-KW";
  const usages = isWrapper ? ["wrapKey", "unwrapKey"] : ["encrypt", "decrypt", "wrapKey", "unwrapKey"];
  const cipher = isWrapper ? undefined : members;
  define(
    name,
    "AES",
    [usages, []],
    {
      generateKey: length,
      keyLength: length,
      importKey: [],
      encrypt: cipher,
      decrypt: cipher,
      wrapKey: members,
      unwrapKey: members,
    },
    { encrypt: runAes(false), decrypt: runAes(true) },
  );
}
defineAes("AES-CBC", [bytes("iv")]);
defineAes("AES-CTR", [bytes("counter"), integer("length", 8)]);
defineAes("AES-GCM", [bytes("additionalData", true), bytes("iv"), integer("tagLength", 8, true)]);
defineAes("AES-KW", []);

/** @param {CryptoKeyState} key */
const hashOf = (key) => key.details.hash ?? "SHA-512";

const HMAC_KEY = [HASH, integer("length", 32, true)];
define(
  "HMAC",
  "HMAC",
  [["sign", "verify"], []],
  { generateKey: HMAC_KEY, keyLength: HMAC_KEY, importKey: HMAC_KEY, sign: [], verify: [] },
  {
    sign: (_, key, data) => hmac(hashOf(key), key.material, data),
    verify: (_, key, signature, data) => areEqual(hmac(hashOf(key), key.material, data), signature),
  },
);

/** @param {number | null} bits */
function wholeBytes(bits) {
  if (bits === null || bits % 8 !== 0) throw failure("OperationError", "The length must be a multiple of 8");
  return bits / 8;
}

define(
  "HKDF",
  "KDF",
  DERIVING,
  { keyLength: [], importKey: [], deriveBits: [HASH, bytes("info"), bytes("salt")] },
  {
    deriveBits: ({ hash, salt, info }, key, bits) => hkdf(hash, key.material, salt, info, wholeBytes(bits)),
  },
);

const PBKDF2_MEMBERS = [HASH, integer("iterations", 32), bytes("salt")];
define(
  "PBKDF2",
  "KDF",
  DERIVING,
  { keyLength: [], importKey: [], deriveBits: PBKDF2_MEMBERS },
  {
    deriveBits({ hash, salt, iterations }, key, bits) {
      if (iterations === 0) throw failure("OperationError", "There must be at least one iteration");
      return pbkdf2(hash, key.material, salt, iterations, wholeBytes(bits));
    },
  },
);

/** A copy of the first `bits` of some bytes. @param {Uint8Array} source @param {number} bits */
function firstBits(source, bits) {
  const result = copyOf(source, 0, (bits + 7) / 8);
  if (bits % 8 !== 0) result[byteLength(result) - 1] &= 0xff00 >> (bits % 8);
  return result;
}

/** @type {Algorithm["run"]} */
const AGREEING = {
  deriveBits({ public: other }, key, bits) {
    const { name, namedCurve } = key.details;
    if (other.type !== "public" || other.details.name !== name || other.details.namedCurve !== namedCurve) {
      throw failure("InvalidAccessError", "The other key must be a public one, of the same algorithm and curve");
    }
    const secret = agree(key.material, writeKey(other.material, "raw"));
    if (bits > 8 * byteLength(secret)) throw failure("OperationError", "The shared secret is shorter than that length");
    return bits === null ? secret : firstBits(secret, bits);
  },
};

/** @type {Algorithm["run"][string]} */
const sign = ({ hash }, key, data) => natives.sign(key.material, hash ?? hashOf(key), data);
/** @type {Algorithm["run"][string]} */
const verify = ({ hash, saltLength }, key, signature, data) =>
  natives.verify(key.material, hash ?? hashOf(key), saltLength, signature, data);

define(
  "ECDSA",
  "EC",
  SIGNING,
  { generateKey: [CURVE], importKey: [CURVE], sign: [HASH], verify: [HASH] },
  { sign, verify },
);
define("ECDH", "EC", DERIVING, { generateKey: [CURVE], importKey: [CURVE], deriveBits: [PUBLIC_KEY] }, AGREEING);
define("Ed25519", "OKP", SIGNING, { generateKey: [], importKey: [], sign: [], verify: [] }, { sign, verify });
each(["X25519", "X448"], (name) => {
  define(name, "OKP", DERIVING, { generateKey: [], importKey: [], deriveBits: [PUBLIC_KEY] }, AGREEING);
});

/** Ignoring it would give a signature for another purpose. @param {any} value */
function checkContext(value) {
  if (byteLength(toBufferSource(value, "context")) > 0) throw failure("NotSupportedError", "Ed448 takes no context");
}

/** @type {Member[]} */
const CONTEXT = [["context", checkContext, true]];
define("Ed448", "OKP", SIGNING, { generateKey: [], importKey: [], sign: CONTEXT, verify: CONTEXT }, { sign, verify });

/** @param {string} doing @returns {Algorithm["run"][string]} */
const refuse =
  (doing) =>
  ({ algorithm }) => {
    const why = "the RSA library has an open advisory for it, RUSTSEC-2023-0071: its timing may reveal the private key";
    throw failure("NotSupportedError", `${doing} with ${algorithm.name} is refused, since ${why}`);
  };

/** @type {Member[]} */
const generateKey = [integer("modulusLength", 32), ["publicExponent", toExponent, false], HASH];
const importKey = [HASH];
const salt = [integer("saltLength", 32)];
const label = [bytes("label", true)];
const RSA_SIGNING = { sign: refuse("Signing"), verify };
define("RSASSA-PKCS1-v1_5", "RSA", SIGNING, { generateKey, importKey, sign: [], verify: [] }, RSA_SIGNING);
define("RSA-PSS", "RSA", SIGNING, { generateKey, importKey, sign: salt, verify: salt }, RSA_SIGNING);
define(
  "RSA-OAEP",
  "RSA",
  [
    ["decrypt", "unwrapKey"],
    ["encrypt", "wrapKey"],
  ],
  { generateKey, importKey, encrypt: label, decrypt: label, wrapKey: label, unwrapKey: label },
  {
    encrypt: (parameters, key, data) => encryptOaep(key.material, hashOf(key), parameters.label, data),
    decrypt: refuse("Decrypting"),
  },
);

/** @param {string} name That of a key. */
const algorithmNamed = (name) => /** @type {Algorithm} */ (ALGORITHMS.get(foldCase(name)));

module.exports = { algorithmNamed, firstBits, normalize };
