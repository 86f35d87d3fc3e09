// The ordered names and values of `URLSearchParams`, `Headers` and `FormData`.

const { original } = require("./natives.js");
const {
  TypeError, append, create, each, getOwnPropertyDescriptor, invoke, iteratorSymbol, newTable, ownKeys, sort,
} = require("./intrinsics.js");
const { State, attach, defineHidden, defineTag, include, isObject, toSequence, unwrap } = require("./webidl.js");

class Pairs extends State {
  /** @param {any[]} pairs Names and values in turn. */
  constructor(pairs) {
    super();
    this.pairs = pairs;
  }

  describe() {
    return this.listed();
  }

  /** Called after each change. */
  changed() {}

  /** The pairs in the order of iteration. */
  listed() {
    return this.pairs;
  }

  /** @param {string} name @param {any} value */
  add(name, value) {
    append(this.pairs, name);
    append(this.pairs, value);
    this.changed();
  }

  /**
   * The index of the first pair with this name, and this value if there is one, or -1.
   * @param {string} name @param {any} [value]
   */
  find(name, value) {
    const { pairs } = this;
    for (let index = 0; index < pairs.length; index += 2) {
      if (pairs[index] === name && (value === undefined || pairs[index + 1] === value)) return index;
    }
    return -1;
  }

  /** @param {string} name */
  first(name) {
    const index = this.find(name);
    return index < 0 ? null : this.pairs[index + 1];
  }

  /** @param {string} name */
  all(name) {
    const { pairs } = this;
    /** @type {any[]} */
    const values = [];
    for (let index = 0; index < pairs.length; index += 2) if (pairs[index] === name) append(values, pairs[index + 1]);
    return values;
  }

  /** @param {string} name @param {any} [value] */
  remove(name, value, from = 0) {
    const { pairs } = this;
    let kept = from;
    for (let index = from; index < pairs.length; index += 2) {
      if (pairs[index] === name && (value === undefined || pairs[index + 1] === value)) continue;
      pairs[kept++] = pairs[index];
      pairs[kept++] = pairs[index + 1];
    }
    pairs.length = kept;
    this.changed();
  }

  /** Replaces the first pair with this name, and removes the others. @param {string} name @param {any} value */
  set(name, value) {
    const index = this.find(name);
    if (index < 0) return this.add(name, value);
    this.pairs[index + 1] = value;
    this.remove(name, undefined, index + 2);
  }

  /** A copy in order of the names. Pairs of one name keep their order. */
  sorted() {
    const { pairs } = this;
    /** @type {number[]} */
    const order = [];
    for (let index = 0; index < pairs.length; index += 2) append(order, index);
    sort(order, (a, b) => (pairs[a] < pairs[b] ? -1 : pairs[a] > pairs[b] ? 1 : 0));
    /** @type {any[]} */
    const result = [];
    each(order, (index) => {
      append(result, pairs[index]);
      append(result, pairs[index + 1]);
    });
    return result;
  }
}

/**
 * The names and values of a sequence of pairs, or of a record.
 * @param {any} init @param {(value: any) => string} convert @param {string} what
 */
function toPairs(init, convert, what) {
  if (!isObject(init)) throw new TypeError(`${what} must be an object`);
  /** @type {string[]} */
  const pairs = [];
  /** @param {string} value @param {string} name */
  const add = (value, name) => {
    append(pairs, name);
    append(pairs, value);
  };
  const method = init[iteratorSymbol];
  if (method !== undefined && method !== null) {
    const entries = toSequence(init, (entry) => toSequence(entry, convert, "Each pair"), what, method);
    each(entries, (entry) => {
      if (entry.length !== 2) throw new TypeError("Each pair must have a name and a value");
      add(entry[1], entry[0]);
    });
    return pairs;
  }
  // Two keys may convert to one name.
  /** @type {Table<string, string>} */
  const record = newTable();
  each(ownKeys(init), (key) => {
    if (getOwnPropertyDescriptor(init, key)?.enumerable) record.set(convert(key), convert(init[key]));
  });
  record.forEach(add);
  return pairs;
}

/**
 * Adds `entries`, `keys`, `values` and `forEach`, which see changes as they go.
 * @param {any} Interface @param {new (...values: any[]) => Pairs} Kind
 */
function defineIteration(Interface, Kind) {
  class IteratorState extends State {
    index = 0;

    /** @param {Pairs} source @param {(name: string, value: any) => any} pick */
    constructor(source, pick) {
      super();
      this.source = source;
      this.pick = pick;
    }
  }

  const prototype = create(original("Iterator.prototype"));
  include(
    { prototype },
    {
      next() {
        const state = unwrap(this, IteratorState);
        const pairs = state.source.listed();
        if (state.index >= pairs.length) return { value: undefined, done: true };
        return { value: state.pick(pairs[state.index++], pairs[state.index++]), done: false };
      },
    },
  );
  defineTag(prototype, `${Interface.name} Iterator`);

  /** @param {any} object @param {(name: string, value: any) => any} pick */
  const iterate = (object, pick) => attach(create(prototype), new IteratorState(unwrap(object, Kind), pick)).object;

  include(Interface, {
    entries() {
      return iterate(this, (name, value) => [name, value]);
    },
    keys() {
      return iterate(this, (name) => name);
    },
    values() {
      return iterate(this, (_, value) => value);
    },
    /** @param {any} callback @param {any} receiver */
    forEach(callback, receiver = undefined) {
      const state = unwrap(this, Kind);
      if (typeof callback !== "function") throw new TypeError("The callback must be a function");
      for (let index = 0, pairs; index < (pairs = state.listed()).length; index += 2) {
        invoke(callback, receiver, pairs[index + 1], pairs[index], this);
      }
    },
  });
  defineHidden(Interface.prototype, iteratorSymbol, Interface.prototype.entries);
}

module.exports = { Pairs, defineIteration, toPairs };
