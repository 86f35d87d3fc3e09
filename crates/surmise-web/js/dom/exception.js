// https://webidl.spec.whatwg.org/#idl-DOMException

const { original } = require("../natives.js");
const { RangeError, TypeError, each, newTable, setPrototypeOf } = require("../intrinsics.js");
const {
  State, attach, defineConstant, defineFields, defineHidden, defineInterface, isObject, optional, toDictionary, toText,
} = require("../webidl.js");

const Error = original("Error");
const captureStackTrace = original("Error.captureStackTrace");

/** The constant and the error name of each legacy code, from 1 on. */
const LEGACY_CODES = [
  ["INDEX_SIZE", "IndexSize"],
  ["DOMSTRING_SIZE", ""],
  ["HIERARCHY_REQUEST", "HierarchyRequest"],
  ["WRONG_DOCUMENT", "WrongDocument"],
  ["INVALID_CHARACTER", "InvalidCharacter"],
  ["NO_DATA_ALLOWED", ""],
  ["NO_MODIFICATION_ALLOWED", "NoModificationAllowed"],
  ["NOT_FOUND", "NotFound"],
  ["NOT_SUPPORTED", "NotSupported"],
  ["INUSE_ATTRIBUTE", "InUseAttribute"],
  ["INVALID_STATE", "InvalidState"],
  ["SYNTAX", "Syntax"],
  ["INVALID_MODIFICATION", "InvalidModification"],
  ["NAMESPACE", "Namespace"],
  ["INVALID_ACCESS", "InvalidAccess"],
  ["VALIDATION", ""],
  ["TYPE_MISMATCH", "TypeMismatch"],
  ["SECURITY", "Security"],
  ["NETWORK", "Network"],
  ["ABORT", "Abort"],
  ["URL_MISMATCH", "URLMismatch"],
  ["QUOTA_EXCEEDED", "QuotaExceeded"],
  ["TIMEOUT", "Timeout"],
  ["INVALID_NODE_TYPE", "InvalidNodeType"],
  ["DATA_CLONE", "DataClone"],
];

/** @type {Table<string, number>} */
const codes = newTable();

class DOMExceptionState extends State {
  /** @param {string} message @param {string} name */
  constructor(message, name) {
    super();
    this.message = message;
    this.name = name;
    this.code = codes.get(name) ?? 0;
  }

  /** @returns {any} */
  clone() {
    return withStackOf(this.object, new DOMException(this.message, this.name));
  }
}

/** @param {any} original @param {any} copy */
function withStackOf(original, copy) {
  const { stack } = original;
  if (typeof stack === "string") defineHidden(copy, "stack", stack);
  return copy;
}

/**
 * A true error object, whose stack starts with its name and message.
 * @param {any} Class @param {DOMExceptionState} state
 */
function createError(Class, state) {
  const error = setPrototypeOf(new Error(), Class.prototype);
  captureStackTrace(error, Class);
  return attach(error, state).object;
}

class DOMException {
  /** @param {any} message @param {any} name Or, as in Node.js, `{ name, cause }`. */
  constructor(message = "", name = "Error") {
    const hasOptions = isObject(name) && ("name" in name || "cause" in name);
    const state = new DOMExceptionState(`${message}`, hasOptions ? optional(name.name, toText, "Error") : `${name}`);
    const error = createError(new.target, state);
    if (hasOptions && "cause" in name) defineHidden(error, "cause", name.cause);
    return error;
  }
}
defineFields(DOMException, DOMExceptionState, ["name", "message", "code"]);
defineInterface(DOMException);
setPrototypeOf(DOMException.prototype, Error.prototype);
each(LEGACY_CODES, (row, index) => {
  defineConstant(DOMException, `${row[0]}_ERR`, index + 1);
  if (row[1]) codes.set(`${row[1]}Error`, index + 1);
});

class QuotaExceededErrorState extends DOMExceptionState {
  /** @param {string} message @param {number | null} quota @param {number | null} requested */
  constructor(message, quota, requested) {
    super(message, "QuotaExceededError");
    this.quota = quota;
    this.requested = requested;
  }

  clone() {
    const state = new QuotaExceededErrorState(this.message, this.quota, this.requested);
    return withStackOf(this.object, createError(QuotaExceededError, state));
  }
}

/** @param {any} value */
function toAmount(value) {
  const amount = +value;
  if (amount - amount !== 0) throw new TypeError("An amount must be finite");
  if (amount < 0) throw new RangeError("An amount must not be negative");
  return amount;
}

class QuotaExceededError {
  /** @param {any} message @param {any} options */
  constructor(message = "", options = undefined) {
    message = `${message}`;
    options = toDictionary(options, "The options");
    const quota = optional(options.quota, toAmount, null);
    const requested = optional(options.requested, toAmount, null);
    if (quota !== null && requested !== null && requested < quota)
      throw new RangeError("The request is within the quota");
    return createError(new.target, new QuotaExceededErrorState(message, quota, requested));
  }
}
defineFields(QuotaExceededError, QuotaExceededErrorState, ["quota", "requested"]);
defineInterface(QuotaExceededError, DOMException);

module.exports = { DOMException, QuotaExceededError };
