// https://html.spec.whatwg.org/#structured-cloning
"use strict";
({ classOf }) => {
  const errors = { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
  const wrappers = [Boolean, Number, String, BigInt];
  const typedArrayName = Object.getPrototypeOf(Uint8Array.prototype).__lookupGetter__(Symbol.toStringTag);
  const refusal = (what) => new DOMException(`${what} could not be cloned`, "DataCloneError");
  const define = (object, key, value, enumerable) =>
    Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });

  function unwrap(wrapper) {
    for (const { prototype } of wrappers) {
      try {
        return prototype.valueOf.call(wrapper);
      } catch {
        // It wraps another type.
      }
    }
    throw refusal("A Symbol object");
  }

  function copyBuffer(buffer) {
    if (buffer instanceof SharedArrayBuffer) return buffer;
    if (buffer.detached) throw refusal("A detached ArrayBuffer");
    const copy = new ArrayBuffer(buffer.byteLength, buffer.resizable ? { maxByteLength: buffer.maxByteLength } : {});
    new Uint8Array(copy).set(new Uint8Array(buffer));
    return copy;
  }

  // The copy without its contents, which may lead back to it.
  function shell(value, kind, copies) {
    switch (kind) {
      case "Object":
        return {};
      case "Array":
        return new Array(value.length);
      case "Map":
        return new Map();
      case "Set":
        return new Set();
      case "Wrapper":
        return Object(unwrap(value));
      case "Date":
        return new Date(value);
      case "RegExp":
        return new RegExp(value);
      case "ArrayBuffer":
        return copyBuffer(value);
      case "DataView":
        return new DataView(clone(value.buffer, copies), value.byteOffset, value.byteLength);
      case "TypedArray":
        return new globalThis[typedArrayName.call(value)](clone(value.buffer, copies), value.byteOffset, value.length);
      case "Error":
        return new (errors[value.name] ?? Error)(Object.hasOwn(value, "message") ? value.message : undefined);
      default:
        throw refusal(kind === "Function" ? "A function" : `#<${kind}>`);
    }
  }

  function clone(value, copies) {
    if (typeof value === "symbol") throw refusal(value.toString());
    if (Object(value) !== value) return value;
    if (copies.has(value)) return copies.get(value);
    const kind = classOf(value);
    const copy = shell(value, kind, copies);
    copies.set(value, copy);
    if (kind === "Object" || kind === "Array") {
      for (const key of Object.keys(value)) {
        if (!Object.hasOwn(value, key)) continue;
        const item = clone(value[key], copies);
        if (key in copy) define(copy, key, item, true);
        else copy[key] = item;
      }
    } else if (kind === "Map") {
      for (const [key, item] of [...Map.prototype.entries.call(value)]) copy.set(clone(key, copies), clone(item, copies));
    } else if (kind === "Set") {
      for (const item of [...Set.prototype.values.call(value)]) copy.add(clone(item, copies));
    } else if (kind === "Error") {
      if (typeof value.stack === "string") copy.stack = value.stack;
      if (Object.hasOwn(value, "cause")) define(copy, "cause", clone(value.cause, copies), false);
    }
    return copy;
  }

  const structuredClone = (value, options = undefined) => {
    const transfer = [...(options?.transfer ?? [])];
    const isMovable = (item) => item instanceof ArrayBuffer && !item.detached;
    if (!transfer.every(isMovable) || new Set(transfer).size < transfer.length) throw refusal("The transfer list");
    const copy = clone(value, new Map());
    for (const buffer of transfer) buffer.transfer(0);
    return copy;
  };

  return { structuredClone };
};
