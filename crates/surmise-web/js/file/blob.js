// https://w3c.github.io/FileAPI/. A blob's bytes never change, so its slices and clones share them.

const { binaryKind, bufferOf, byteLength, byteOffset, copyOf, encodeUtf8, original } = require("../natives.js");
const { Uint8Array, isPrintable, mapped, min, replaceAll, toLowerCase } = require("../intrinsics.js");
const {
  State, attach, defineFields, defineInterface, instantiate, optional, requireArguments, toDictionary, toEnum,
  toInteger, toSequence, toText, toUsvString, tryUnwrap, unwrap,
} = require("../webidl.js");
const { promised } = require("../promises.js");
const { concatenate, decodeUtf8 } = require("../encoding.js");

const dateNow = original("Date.now");

class BlobState extends State {
  /** @param {Uint8Array} bytes @param {string} type */
  constructor(bytes, type) {
    super();
    this.bytes = bytes;
    this.size = byteLength(bytes);
    this.type = isPrintable(type) ? toLowerCase(type) : "";
  }

  /** @returns {any} */
  clone() {
    return newBlob(this.bytes, this.type);
  }
}

/** @param {Uint8Array} bytes @param {string} type */
const newBlob = (bytes, type) => instantiate(Blob, new BlobState(bytes, type)).object;

/** @param {any} part @returns {BufferSource | string} */
const toPart = (part) => (binaryKind(part) ? part : (tryUnwrap(part, BlobState)?.bytes ?? `${part}`));

/** @param {any} value */
const toEndings = (value) => toEnum(value, ["transparent", "native"], "kind of line ending");

/** With each line break as a line feed. @param {string} text */
const withLineFeeds = (text) => replaceAll(replaceAll(text, "\r\n", "\n"), "\r", "\n");

/** @param {(BufferSource | string)[]} parts @param {string} endings */
function bytesOf(parts, endings) {
  const chunks = mapped(parts, (part) => {
    if (typeof part !== "string") return part;
    return encodeUtf8(endings === "native" ? withLineFeeds(part) : part);
  });
  const isFresh = parts.length === 1 && typeof parts[0] === "string";
  return isFresh ? /** @type {Uint8Array} */ (chunks[0]) : concatenate(chunks);
}

/**
 * A place in `size` bytes, rounded to the nearest integer with ties to even.
 * @param {any} value @param {number} size
 */
function toOffset(value, size) {
  const exact = +value || 0;
  const clamped = exact > size ? size : exact < -size ? -size : exact;
  // Numbers this large have no fraction, so adding one rounds.
  const rounded = clamped + 1.5 * 2 ** 52 - 1.5 * 2 ** 52;
  return rounded < 0 ? rounded + size : rounded;
}

class Blob {
  /** @param {any} parts @param {any} options */
  constructor(parts = undefined, options = undefined) {
    const list = parts === undefined ? [] : toSequence(parts, toPart, "The parts");
    options = toDictionary(options, "The options");
    const endings = optional(options.endings, toEndings, "transparent");
    const type = optional(options.type, toText, "");
    attach(this, new BlobState(bytesOf(list, endings), type));
  }

  /** @param {any} start @param {any} end @param {any} type */
  slice(start = 0, end = undefined, type = "") {
    const { bytes, size } = unwrap(this, BlobState);
    const from = toOffset(start, size);
    const to = end === undefined ? size : toOffset(end, size);
    return newBlob(new Uint8Array(bufferOf(bytes), byteOffset(bytes) + from, to - min(from, to)), `${type}`);
  }

  stream() {
    return require("../streams/readable.js").streamOfBytes(unwrap(this, BlobState).bytes).object;
  }

  text() {
    return promised(() => decodeUtf8(unwrap(this, BlobState).bytes));
  }

  arrayBuffer() {
    return promised(() => bufferOf(copyOf(unwrap(this, BlobState).bytes)));
  }

  bytes() {
    return promised(() => copyOf(unwrap(this, BlobState).bytes));
  }
}
defineFields(Blob, BlobState, ["size", "type"]);
defineInterface(Blob);

class FileState extends BlobState {
  /** @param {Uint8Array} bytes @param {string} type @param {string} name @param {number | undefined} lastModified */
  constructor(bytes, type, name, lastModified) {
    super(bytes, type);
    this.name = name;
    /** @type {number} */
    this.lastModified = lastModified ?? dateNow();
  }

  /** @returns {any} */
  clone() {
    return newFile(this.bytes, this.type, this.name, this.lastModified);
  }
}

/** @param {Uint8Array} bytes @param {string} type @param {string} name @param {number} [lastModified] */
const newFile = (bytes, type, name, lastModified) =>
  instantiate(File, new FileState(bytes, type, name, lastModified)).object;

class File {
  /** @param {any} parts @param {any} name @param {any} options */
  constructor(parts, name, options = undefined) {
    requireArguments(arguments.length, 2, "File");
    const list = toSequence(parts, toPart, "The parts");
    name = toUsvString(name);
    options = toDictionary(options, "The options");
    const endings = optional(options.endings, toEndings, "transparent");
    const type = optional(options.type, toText, "");
    const lastModified = optional(options.lastModified, toInteger, undefined);
    attach(this, new FileState(bytesOf(list, endings), type, name, lastModified));
  }
}
defineFields(File, FileState, ["name", "lastModified"]);
defineInterface(File, Blob);

module.exports = { Blob, File, BlobState, FileState, newBlob, newFile, withLineFeeds };
