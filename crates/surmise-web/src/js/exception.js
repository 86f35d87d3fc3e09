// https://webidl.spec.whatwg.org/#idl-DOMException
"use strict";
() => {
  // A name's place in this list is its legacy code.
  const legacy = ` IndexSize  HierarchyRequest WrongDocument InvalidCharacter  NoModificationAllowed NotFound \
NotSupported InUseAttribute InvalidState Syntax InvalidModification Namespace InvalidAccess  TypeMismatch Security \
Network Abort URLMismatch QuotaExceeded Timeout InvalidNodeType DataClone`.split(" ").map((name) => `${name}Error`);

  class DOMException extends Error {
    constructor(message = "", name = "Error") {
      super(`${message}`);
      Object.defineProperty(this, "name", { value: `${name}`, writable: true, configurable: true });
    }

    get code() {
      return Math.max(legacy.indexOf(this.name), 0);
    }
  }
  Object.defineProperty(DOMException.prototype, Symbol.toStringTag, { value: "DOMException", configurable: true });

  return { DOMException };
};
