// What every interface shares: its hidden state, its property attributes, and the conversion of its arguments.
// https://webidl.spec.whatwg.org/

const { binaryKind, isShared, isLatin1, registerBrand, toUsvString } = require("./natives.js");
const {
  TypeError, append, create, defineProperty, each, freeze, getOwnPropertyDescriptor, invoke, isPrintable,
  iteratorSymbol, ownKeys, setPrototypeOf, slice, toLowerCase, toStringTagSymbol,
} = require("./intrinsics.js");

/** The internal slots of a platform object. A subclass is named after its interface, such as `BlobState`. */
class State {
  /** What scripts hold. @type {any} */
  object;

  /** The names and values in turn that `console.log` prints. It must run none of the program's code. */
  describe() {
    const state = /** @type {any} */ (this);
    /** @type {any[]} */
    const fields = [];
    each(state.shown ?? [], (/** @type {string} */ name) => {
      append(fields, name);
      append(fields, state[name]);
    });
    return fields;
  }

  /** A copy for `structuredClone`, if the interface allows one. @returns {any} */
  clone() {}

  /** If the object can be transferred now, the prototype of the one that will take over. @returns {any} */
  transferPrototype() {}

  /** Hands over to a new object of that prototype. @param {any} _heir */
  transfer(_heir) {}
}
setPrototypeOf(State.prototype, null);

class Existing {
  /** @param {any} object */
  constructor(object) {
    return object;
  }
}

/** Its constructor adds the field to an object that exists. */
class Branded extends Existing {
  #webState;

  /** @param {any} object @param {State} state */
  constructor(object, state) {
    super(object);
    this.#webState = state;
  }

  /** @param {any} value @returns {State | undefined} */
  static stateOf(value) {
    return typeof value === "object" && value !== null && #webState in value ? value.#webState : undefined;
  }

  /** The same, and faster where the value does have the field. @param {any} value @returns {State | undefined} */
  static expectedStateOf(value) {
    try {
      return value.#webState;
    } catch {
      return undefined;
    }
  }
}
const { stateOf, expectedStateOf } = Branded;
registerBrand(new Branded(create(null), new State()));

/** @template {State} S @param {any} object @param {S} state */
function attach(object, state) {
  state.object = new Branded(object, state);
  return state;
}

/** Makes an instance without running its constructor. @template {State} S @param {any} Interface @param {S} state */
const instantiate = (Interface, state) => attach(create(Interface.prototype), state);

/** @template S @param {any} value @param {new (...values: any[]) => S} Kind @returns {S | undefined} */
function tryUnwrap(value, Kind) {
  const state = stateOf(value);
  return state instanceof Kind ? state : undefined;
}

/** @param {any} Kind @param {string} what */
const wrongType = (Kind, what) => new TypeError(`${what} must be of type ${slice(Kind.name, 0, -"State".length)}`);

/** @template S @param {any} value @param {new (...values: any[]) => S} Kind @param {string} what @returns {S} */
function unwrap(value, Kind, what = "The receiver") {
  const state = expectedStateOf(value);
  if (state instanceof Kind) return state;
  throw wrongType(Kind, what);
}

const ENUMERABLE = { __proto__: null, enumerable: true };

/** @param {any} target @param {any} key @param {any} value */
function defineHidden(target, key, value) {
  defineProperty(target, key, { __proto__: null, value, writable: true, enumerable: false, configurable: true });
}

/** @param {any} target @param {string} value */
function defineTag(target, value) {
  defineProperty(target, toStringTagSymbol, { __proto__: null, value, configurable: true });
}

/**
 * Gives a class the attributes of an interface. It inherits here rather than by `extends`, since `super()` would call
 * whatever a script has made its prototype.
 * @param {any} Interface @param {any} [Parent]
 */
function defineInterface(Interface, Parent) {
  const { prototype } = Interface;
  each(ownKeys(prototype), (key) => {
    if (typeof key === "string" && key !== "constructor") defineProperty(prototype, key, ENUMERABLE);
  });
  each(ownKeys(Interface), (key) => {
    if (key !== "length" && key !== "name" && key !== "prototype") defineProperty(Interface, key, ENUMERABLE);
  });
  defineTag(prototype, Interface.name);
  if (Parent) {
    setPrototypeOf(Interface, Parent);
    setPrototypeOf(prototype, Parent.prototype);
  }
}

/** Copies the members of `mixin` to an interface. @param {any} Interface @param {any} mixin */
function include(Interface, mixin) {
  each(ownKeys(mixin), (key) => {
    defineProperty(Interface.prototype, key, setPrototypeOf(getOwnPropertyDescriptor(mixin, key), null));
  });
}

/**
 * Attributes that give the state's fields of the same names.
 * @param {any} Interface @param {any} Kind @param {string[]} names
 */
function defineFields(Interface, Kind, names) {
  each(names, (name) => {
    include(Interface, {
      get [name]() {
        return /** @type {any} */ (unwrap(this, Kind))[name];
      },
    });
  });
  show(Kind, names);
}

/**
 * Names the fields of a state that `console.log` prints, after those of its parent.
 * @param {any} Kind @param {string[]} names
 */
function show(Kind, names) {
  /** @type {string[]} */
  const shown = [];
  each(Kind.prototype.shown ?? [], (/** @type {string} */ name) => append(shown, name));
  each(names, (name) => append(shown, name));
  Kind.prototype.shown = shown;
}

/** @param {any} Interface @param {string} name @param {number} value */
function defineConstant(Interface, name, value) {
  const descriptor = { __proto__: null, value, enumerable: true };
  defineProperty(Interface, name, descriptor);
  defineProperty(Interface.prototype, name, descriptor);
}

/** As much of a text as a message can take. @param {string} text */
const excerpt = (text) => (text.length > 200 ? `${slice(text, 0, 200)}...` : text);

const illegalConstructor = () => new TypeError("Illegal constructor");

/** @param {number} given @param {number} needed @param {string} name */
function requireArguments(given, needed, name) {
  if (given < needed) throw new TypeError(`${name} needs ${needed} argument${needed > 1 ? "s" : ""}, and got ${given}`);
}

/** @param {any} value */
const isObject = (value) => (typeof value === "object" ? value !== null : typeof value === "function");

const NO_MEMBERS = freeze(create(null));

/** Its members must be read in alphabetical order. @param {any} value @param {string} what @returns {any} */
function toDictionary(value, what) {
  if (value === undefined || value === null) return NO_MEMBERS;
  if (!isObject(value)) throw new TypeError(`${what} must be an object`);
  return value;
}

/** @template T, U @param {any} value @param {(value: any) => T} convert @param {U} otherwise @returns {T | U} */
const optional = (value, convert, otherwise) => (value === undefined ? otherwise : convert(value));

/** @param {any} value */
const toText = (value) => `${value}`;

/** @param {any} value */
function toByteString(value) {
  const text = `${value}`;
  if (!isLatin1(text)) throw new TypeError("The text has a character above U+00FF, which does not fit a byte");
  return text;
}

/** @param {any} value @param {string[]} choices @param {string} what */
function toEnum(value, choices, what) {
  const text = `${value}`;
  for (let index = 0; index < choices.length; index++) if (choices[index] === text) return choices[index];
  throw new TypeError(`'${excerpt(text)}' is not a valid ${what}`);
}

/** @param {any} value @param {string} what @returns {Callback | undefined} */
function toOptionalCallback(value, what) {
  if (value !== undefined && typeof value !== "function") throw new TypeError(`${what} must be a function`);
  return value;
}

/** Rounds toward zero, and makes 0 of what is not finite. @param {any} value */
function toInteger(value) {
  const number = +value;
  return number - (number % 1) || 0;
}

/** An integer with `[EnforceRange]`. @param {any} value @param {string} what */
function toCount(value, what, max = 2 ** 53 - 1) {
  const number = +value;
  if (!(number > -1 && number < max + 1)) throw new TypeError(`${what} must be a number from 0 to ${max}`);
  return toInteger(number);
}

/** The lower case of a name, if that has only ASCII. @param {string} name */
const foldCase = (name) => (isPrintable(name) ? toLowerCase(name) : "");

/** @param {any} value @returns {value is BufferSource} */
const isBufferSource = (value) => binaryKind(value) !== undefined && !isShared(value);

/** @param {any} value @returns {value is ArrayBufferView} */
const isView = (value) => (binaryKind(value) ?? "ArrayBuffer") !== "ArrayBuffer";

/** @param {any} value @param {string} what */
function toBufferSource(value, what) {
  if (!isBufferSource(value)) throw new TypeError(`${what} must be an ArrayBuffer or a view of one`);
  return value;
}

/** @template T @param {any} value @param {(item: any) => T} convert @param {string} what @param {any} [method] */
function toSequence(value, convert, what, method = isObject(value) ? value[iteratorSymbol] : undefined) {
  if (typeof method !== "function") throw new TypeError(`${what} must be an iterable object`);
  const iterator = invoke(method, value);
  const { next } = iterator;
  /** @type {T[]} */
  const items = [];
  for (;;) {
    const result = invoke(next, iterator);
    if (!isObject(result)) throw new TypeError("An iterator's result must be an object");
    if (result.done) return items;
    append(items, convert(result.value));
  }
}

module.exports = {
  State, attach, instantiate, stateOf, tryUnwrap, unwrap, defineConstant, defineFields, defineHidden, defineInterface,
  defineTag, include, show, excerpt, foldCase, illegalConstructor, requireArguments, isBufferSource, isObject, isView,
  optional, toBufferSource, toByteString, toCount, toDictionary, toEnum, toInteger, toOptionalCallback, toSequence,
  toText, toUsvString,
};
