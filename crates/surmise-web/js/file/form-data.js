// https://xhr.spec.whatwg.org/#interface-formdata

const { TypeError } = require("../intrinsics.js");
const { attach, defineInterface, requireArguments, toUsvString, tryUnwrap, unwrap } = require("../webidl.js");
const { Pairs, defineIteration } = require("../pairs.js");
const { BlobState, FileState, newFile } = require("./blob.js");

/** Its values are strings and `File`s. */
class FormDataState extends Pairs {}

/** @param {number} count The arguments that were given. @param {any} value @param {any} filename */
function toValue(count, value, filename) {
  const blob = tryUnwrap(value, BlobState);
  if (!blob && count > 2) throw new TypeError("Only a Blob can have a file name");
  if (!blob) return toUsvString(value);
  const file = tryUnwrap(value, FileState);
  if (file && filename === undefined) return value;
  return newFile(blob.bytes, blob.type, filename === undefined ? "blob" : toUsvString(filename), file?.lastModified);
}

class FormData {
  /** @param {any} form */
  constructor(form = undefined) {
    if (form !== undefined) throw new TypeError("FormData takes no argument where there are no HTML forms");
    attach(this, new FormDataState([]));
  }

  /** @param {any} name @param {any} value @param {any} filename */
  append(name, value, filename = undefined) {
    requireArguments(arguments.length, 2, "append");
    unwrap(this, FormDataState).add(toUsvString(name), toValue(arguments.length, value, filename));
  }

  /** @param {any} name */
  delete(name) {
    requireArguments(arguments.length, 1, "delete");
    unwrap(this, FormDataState).remove(toUsvString(name));
  }

  /** @param {any} name */
  get(name) {
    requireArguments(arguments.length, 1, "get");
    return unwrap(this, FormDataState).first(toUsvString(name));
  }

  /** @param {any} name */
  getAll(name) {
    requireArguments(arguments.length, 1, "getAll");
    return unwrap(this, FormDataState).all(toUsvString(name));
  }

  /** @param {any} name */
  has(name) {
    requireArguments(arguments.length, 1, "has");
    return unwrap(this, FormDataState).find(toUsvString(name)) >= 0;
  }

  /** @param {any} name @param {any} value @param {any} filename */
  set(name, value, filename = undefined) {
    requireArguments(arguments.length, 2, "set");
    unwrap(this, FormDataState).set(toUsvString(name), toValue(arguments.length, value, filename));
  }
}
defineIteration(FormData, FormDataState);
defineInterface(FormData);

module.exports = { FormData, FormDataState };
