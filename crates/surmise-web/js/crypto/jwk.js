// JSON Web Keys: https://w3c.github.io/webcrypto/#jose

const { assembleKey, keyNumbers, original } = require("../natives.js");
const {
  append, apply, create, each, filtered, includes, mapped, newTable, slice, uncurried,
} = require("../intrinsics.js");
const { toDictionary, toSequence, toText } = require("../webidl.js");
const { failure } = require("../failure.js");

/** @typedef {import("./algorithms.js").Algorithm} Algorithm */
/** @typedef {import("./key.js").Details} Details */
/** With no prototype. @typedef {Dictionary<any>} Jwk */

const fromBase64 = original("Uint8Array.fromBase64");
const toBase64 = uncurried("Uint8Array.prototype.toBase64");
const BASE64_URL = { __proto__: null, alphabet: "base64url", omitPadding: true };

const MEMBERS = [
  "alg", "crv", "d", "dp", "dq", "e", "ext", "k", "key_ops", "kty", "n", "oth", "p", "q", "qi", "use", "x", "y",
];

/**
 * The type of each family's keys, their public numbers, and their private ones.
 * @type {Dictionary<[string, string[], string[]]>}
 */
const LAYOUTS = {
  AES: ["oct", ["k"], []],
  HMAC: ["oct", ["k"], []],
  EC: ["EC", ["x", "y"], ["d"]],
  OKP: ["OKP", ["x"], ["d"]],
  RSA: ["RSA", ["n", "e"], ["d", "p", "q", "dp", "dq", "qi"]],
};

/** @param {any} value @returns {Jwk} */
function toJwk(value) {
  const given = toDictionary(value, "The key");
  const jwk = create(null);
  each(MEMBERS, (name) => {
    const member = given[name];
    if (member === undefined) return;
    if (name === "ext" || name === "oth") jwk[name] = !!member;
    else jwk[name] = name === "key_ops" ? toSequence(member, toText, "key_ops") : `${member}`;
  });
  return jwk;
}

/** The `alg` of a key, if it has one. @param {Details} details */
function algOf({ name, hash = "", length, namedCurve }) {
  const bits = slice(hash, "SHA-".length);
  switch (name) {
    case "AES-CBC":
    case "AES-CTR":
    case "AES-GCM":
    case "AES-KW":
      return `A${length}${slice(name, "AES-".length)}`;
    case "HMAC":
      return `HS${bits}`;
    case "RSASSA-PKCS1-v1_5":
      return `RS${bits}`;
    case "RSA-PSS":
      return `PS${bits}`;
    case "RSA-OAEP":
      return bits === "1" ? name : `${name}-${bits}`;
    case "ECDSA":
      return namedCurve === "P-521" ? "ES512" : `ES${slice(namedCurve ?? "", "P-".length)}`;
    case "Ed25519":
    case "Ed448":
      return name;
  }
}

/** @param {string} member */
const unfit = (member) => failure("DataError", `The '${member}' of the JSON Web Key does not fit`);

/** @param {Jwk} jwk @param {Details} details */
function checkAlg({ alg }, details) {
  const expected = algOf(details);
  const isOldName = alg === "EdDSA" && (expected === "Ed25519" || expected === "Ed448");
  if (alg !== undefined && expected !== undefined && alg !== expected && !isOldName) throw unfit("alg");
}

/**
 * The bytes of a secret key, or the handle of any other.
 * @param {Jwk} jwk @param {Algorithm} algorithm @param {string} kind
 * @param {boolean} extractable @param {string[]} usages
 */
function readJwk(jwk, { family, usages: possible }, kind, extractable, usages) {
  const { 0: type, 1: publicNumbers, 2: privateNumbers } = LAYOUTS[family];
  if (jwk.kty !== type) throw unfit("kty");
  if ((type === "EC" || type === "OKP") && jwk.crv !== kind) throw unfit("crv");
  if (usages.length > 0 && jwk.use !== undefined && jwk.use !== (includes(possible, "sign") ? "sig" : "enc"))
    throw unfit("use");
  if (jwk.key_ops) {
    const listed = newTable();
    each(jwk.key_ops, (operation) => listed.set(operation, true));
    if (listed.size < jwk.key_ops.length || filtered(usages, (usage) => !listed.has(usage)).length > 0)
      throw unfit("key_ops");
  }
  if (extractable && jwk.ext === false) throw unfit("ext");
  if (jwk.oth) throw failure("NotSupportedError", "RSA keys of more than two primes are not supported");

  /** @type {any[]} */
  const values = [kind];
  /** @param {string} name */
  function read(name) {
    try {
      append(values, fromBase64(jwk[name], BASE64_URL));
    } catch {
      throw unfit(name);
    }
  }
  each(publicNumbers, read);
  if (jwk.d !== undefined) each(privateNumbers, read);
  return type === "oct" ? values[1] : apply(assembleKey, undefined, values);
}

/** @param {import("./key.js").CryptoKeyState} key @param {Algorithm} algorithm @returns {Jwk} */
function writeJwk({ details, material, allowed, extractable }, { family }) {
  const { 0: type, 1: publicNumbers, 2: privateNumbers } = LAYOUTS[family];
  const members = create(null);
  members.kty = type;
  members.key_ops = mapped(allowed, (usage) => usage);
  members.ext = extractable;
  if (type === "EC" || type === "OKP") members.crv = details.namedCurve ?? details.name;
  if (type !== "EC" && algOf(details)) members.alg = algOf(details);
  each(type === "oct" ? [material] : keyNumbers(material), (bytes, index) => {
    const name = index < publicNumbers.length ? publicNumbers[index] : privateNumbers[index - publicNumbers.length];
    members[name] = toBase64(bytes, BASE64_URL);
  });
  const jwk = create(null);
  each(
    filtered(MEMBERS, (name) => name in members),
    (name) => (jwk[name] = members[name]),
  );
  return jwk;
}

module.exports = { checkAlg, readJwk, toJwk, writeJwk };
