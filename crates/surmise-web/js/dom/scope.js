// The global object as a target of events, and the errors and rejections that are reported to it.
// https://html.spec.whatwg.org/#runtime-script-errors

const { global } = require("../natives.js");
const { TypeError, getOwnPropertyDescriptor, hasOwn, invoke } = require("../intrinsics.js");
const { defineFields, defineInterface, isObject, optional, stateOf, toText, toUsvString } = require("../webidl.js");
const { Event, EventState, EventTargetState, initializeEvent } = require("./events.js");

class ErrorEventState extends EventState {
  /** @param {string} type @param {any} init */
  constructor(type, init) {
    super(type, init);
    this.colno = init.colno >>> 0;
    this.error = init.error;
    this.filename = optional(init.filename, toUsvString, "");
    this.lineno = init.lineno >>> 0;
    this.message = optional(init.message, toText, "");
  }
}

class ErrorEvent {
  /** @param {any} type @param {any} init */
  constructor(type, init = undefined) {
    initializeEvent(this, ErrorEventState, arguments.length, type, init);
  }
}
defineFields(ErrorEvent, ErrorEventState, ["message", "filename", "lineno", "colno", "error"]);
defineInterface(ErrorEvent, Event);

class PromiseRejectionEventState extends EventState {
  /** @param {string} type @param {any} init */
  constructor(type, init) {
    super(type, init);
    this.promise = init.promise;
    if (!isObject(this.promise)) throw new TypeError("The event's promise must be an object");
    this.reason = init.reason;
  }
}

class PromiseRejectionEvent {
  /** @param {any} type @param {any} init */
  constructor(type, init) {
    initializeEvent(this, PromiseRejectionEventState, arguments.length, type, init);
  }
}
defineFields(PromiseRejectionEvent, PromiseRejectionEventState, ["promise", "reason"]);
defineInterface(PromiseRejectionEvent, Event);

class ScopeState extends EventTargetState {
  /**
   * `onerror` takes the parts of its event, and cancels it with true.
   * @param {Callback} handler @param {EventState} event
   */
  runHandler(handler, event) {
    if (!(event instanceof ErrorEventState) || event.type !== "error") return super.runHandler(handler, event);
    const { message, filename, lineno, colno, error } = event;
    if (invoke(handler, global, message, filename, lineno, colno, error) === true) event.cancel();
  }
}

const scope = new ScopeState();
scope.object = global;

/** It runs no getter. @param {any} error */
function messageOf(error) {
  if (!isObject(error)) return typeof error === "symbol" ? "a symbol" : `${error}`;
  const own = getOwnPropertyDescriptor(error, "message");
  const message = own && hasOwn(own, "value") ? own.value : /** @type {any} */ (stateOf(error))?.message;
  return typeof message === "string" ? message : "an object";
}

module.exports = {
  ErrorEvent,
  PromiseRejectionEvent,
  scope,

  /**
   * Says whether a listener has dealt with it.
   * @param {any} error @param {string} filename @param {number} lineno @param {number} colno
   */
  offerError(error, filename, lineno, colno) {
    if (!scope.hasListeners("error")) return false;
    const message = `Uncaught ${messageOf(error)}`;
    return !scope.fire(
      new ErrorEvent("error", { __proto__: null, cancelable: true, error, message, filename, lineno, colno }),
    );
  },

  /** Says whether a listener has dealt with it. @param {any} promise @param {any} reason */
  offerRejection(promise, reason) {
    return !scope.fire(
      new PromiseRejectionEvent("unhandledrejection", { __proto__: null, cancelable: true, promise, reason }),
    );
  },

  /** @param {any} promise @param {any} reason */
  announceHandled(promise, reason) {
    scope.fire(new PromiseRejectionEvent("rejectionhandled", { __proto__: null, promise, reason }));
  },

  /** @param {string} type */
  getHandler: (type) => scope.handler(type),
  /** @param {string} type @param {any} value */
  setHandler: (type, value) => scope.setHandler(type, value),
};
