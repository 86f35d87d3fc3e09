// The standard library as it was before any script ran.
//
// These files load late, so they take nothing from the global object or from a prototype. That rules out methods of
// arrays and strings, `for`-`of`, spreading, array patterns, `await`, reading past the end of an array, and reading a
// property that an object literal may lack.

const { original, append } = require("./natives.js");

/** @type {(callee: any, receiver: any, values: any[]) => any} */
const apply = original("Reflect.apply");
const objectPrototype = original("Object.prototype");
const bind = original("Function.prototype.bind");
const call = original("Function.prototype.call");

/** A method, as a function that takes its receiver first. @param {string} path @returns {any} */
const uncurried = (path) => apply(bind, call, [original(path)]);

/** @type {(target: any, prototype: any) => any} */
const setPrototypeOf = original("Object.setPrototypeOf");
/** The descriptor must have no prototype. @type {(target: any, key: any, descriptor: any) => any} */
const defineProperty = original("Object.defineProperty");

/** @template T @param {T[]} list @param {(item: T, index: number) => void} visit */
function each(list, visit) {
  for (let index = 0; index < list.length; index++) visit(list[index], index);
}

/** @template T, U @param {T[]} list @param {(item: T, index: number) => U} convert */
function mapped(list, convert) {
  /** @type {U[]} */
  const result = [];
  for (let index = 0; index < list.length; index++) append(result, convert(list[index], index));
  return result;
}

/** @template T @param {T[]} list @param {(item: T) => boolean} keeps */
function filtered(list, keeps) {
  /** @type {T[]} */
  const result = [];
  for (let index = 0; index < list.length; index++) if (keeps(list[index])) append(result, list[index]);
  return result;
}

/** @template T @param {T[]} list @param {T} item */
function includes(list, item) {
  for (let index = 0; index < list.length; index++) if (list[index] === item) return true;
  return false;
}

class PrivateMap extends original("Map") {
  constructor() {
    super();
  }
}
const mapMembers = setPrototypeOf(PrivateMap.prototype, null);
each(["get", "has", "set", "delete", "clear", "forEach"], (name) => {
  mapMembers[name] = original(`Map.prototype.${name}`);
});
defineProperty(mapMembers, "size", { __proto__: null, get: original("Map.prototype.size") });

/** @template K, V @returns {Table<K, V>} */
const newTable = () => /** @type {any} */ (new PrivateMap());

/** @template K, V @param {Table<K, V>} table */
function valuesOf(table) {
  /** @type {V[]} */
  const values = [];
  table.forEach((value) => append(values, value));
  return values;
}

/** @type {(text: string, start: number, end?: number) => string} */
const slice = uncurried("String.prototype.slice");
/** @type {(text: string, part: string, from?: number) => number} */
const indexOf = uncurried("String.prototype.indexOf");
/** @type {(text: string, index: number) => number} */
const charCodeAt = uncurried("String.prototype.charCodeAt");
/** @type {(list: any[], separator: string) => string} */
const join = uncurried("Array.prototype.join");

/** The built-in would ask the separator for a `Symbol.split`. @param {string} text @param {string} separator */
function split(text, separator) {
  /** @type {string[]} */
  const pieces = [];
  let start = 0;
  for (let end; (end = indexOf(text, separator, start)) >= 0; start = end + separator.length) {
    append(pieces, slice(text, start, end));
  }
  append(pieces, slice(text, start));
  return pieces;
}

/** Whether each unit is from a space to a tilde. @param {string} text */
function isPrintable(text) {
  for (let index = 0; index < text.length; index++) {
    const unit = charCodeAt(text, index);
    if (unit < 0x20 || unit > 0x7e) return false;
  }
  return true;
}

module.exports = {
  apply,
  /** @type {(method: Callback, receiver: any, ...values: any[]) => any} */
  invoke: apply(bind, call, [call]),
  uncurried,
  setPrototypeOf,
  defineProperty,
  /** @type {(prototype: any) => any} */
  create: original("Object.create"),
  /** @type {<T>(target: T) => T} */
  freeze: original("Object.freeze"),
  /** @type {(target: any, key: any) => any} */
  getOwnPropertyDescriptor: original("Reflect.getOwnPropertyDescriptor"),
  /** @type {(target: any) => any[]} */
  ownKeys: original("Reflect.ownKeys"),
  /** @type {(target: any, key: any) => boolean} */
  hasOwn: original("Object.hasOwn"),
  /** Makes an ordinary object of one that was filled in with no prototype. @param {any} record */
  publish: (record) => setPrototypeOf(record, objectPrototype),
  iteratorSymbol: original("Symbol.iterator"),
  asyncIteratorSymbol: original("Symbol.asyncIterator"),
  toStringTagSymbol: original("Symbol.toStringTag"),

  /** @type {new (message: string, options?: { cause: any }) => any} */
  TypeError: original("TypeError"),
  /** @type {new (message: string) => any} */
  RangeError: original("RangeError"),
  /** @type {new (source: number | ArrayBuffer, offset?: number, length?: number) => Uint8Array} */
  Uint8Array: original("Uint8Array"),

  append, each, mapped, filtered, includes, join,
  /** @type {<T>(list: T[], compare: (a: T, b: T) => number) => T[]} */
  sort: uncurried("Array.prototype.sort"),
  newTable,
  valuesOf,

  slice, indexOf, charCodeAt, split, isPrintable,
  /** @param {string} text @param {string} part @param {string} replacement */
  replaceAll: (text, part, replacement) => join(split(text, part), replacement),
  /** @param {string} text @param {string} start */
  startsWith: (text, start, from = 0) => slice(text, from, from + start.length) === start,
  /** @type {(text: string) => string} */
  toLowerCase: uncurried("String.prototype.toLowerCase"),
  /** @type {(text: string) => string} */
  toUpperCase: uncurried("String.prototype.toUpperCase"),
  /** @type {(text: string) => string} */
  trim: uncurried("String.prototype.trim"),
  /** @type {(text: string, index: number) => string} */
  charAt: uncurried("String.prototype.charAt"),
  /** @type {(a: number, b: number) => number} */
  min: (a, b) => (a < b ? a : b),
};
