// https://dom.spec.whatwg.org/#events, for targets that have no parent.

const { copyProperty, global, now, reportError } = require("../natives.js");
const { TypeError, each, freeze, invoke, newTable, valuesOf } = require("../intrinsics.js");
const {
  State, attach, defineConstant, defineFields, defineInterface, include, isObject, requireArguments, toDictionary,
  unwrap,
} = require("../webidl.js");
const { failure } = require("../failure.js");

const NONE = 0;
const AT_TARGET = 2;

class EventState extends State {
  isTrusted = false;
  /** @type {any} */
  target = null;
  /** @type {any} */
  currentTarget = null;
  eventPhase = NONE;
  defaultPrevented = false;
  isStopped = false;
  isStoppedAtOnce = false;
  isInPassiveListener = false;
  timeStamp = now();

  /** @param {string} type @param {any} init A dictionary. */
  constructor(type, init) {
    super();
    this.type = type;
    this.bubbles = !!init.bubbles;
    this.cancelable = !!init.cancelable;
    this.composed = !!init.composed;
  }

  cancel() {
    if (this.cancelable && !this.isInPassiveListener) this.defaultPrevented = true;
  }

  /**
   * For the legacy `init` methods. Says whether it took effect.
   * @param {any} type @param {any} bubbles @param {any} cancelable
   */
  reset(type, bubbles, cancelable) {
    type = `${type}`;
    if (this.eventPhase !== NONE) return false;
    this.isTrusted = this.defaultPrevented = this.isStopped = this.isStoppedAtOnce = false;
    this.target = null;
    this.type = type;
    this.bubbles = !!bubbles;
    this.cancelable = !!cancelable;
    return true;
  }
}

/** Each event has this attribute itself, so that it cannot be faked. */
const UNFORGEABLE = freeze({
  get isTrusted() {
    return unwrap(this, EventState).isTrusted;
  },
});

/**
 * What the constructor of every event does.
 * @template {EventState} S
 * @param {any} object @param {new (type: string, init: any) => S} Kind
 * @param {number} count @param {any} type @param {any} init
 */
function initializeEvent(object, Kind, count, type, init) {
  requireArguments(count, 1, "The constructor of an event");
  copyProperty(object, UNFORGEABLE, "isTrusted");
  return attach(object, new Kind(`${type}`, toDictionary(init, "The event's options")));
}

class Event {
  /** @param {any} type @param {any} init */
  constructor(type, init = undefined) {
    initializeEvent(this, EventState, arguments.length, type, init);
  }

  get currentTarget() {
    return unwrap(this, EventState).currentTarget;
  }

  get target() {
    return unwrap(this, EventState).target;
  }

  get srcElement() {
    return unwrap(this, EventState).target;
  }

  get eventPhase() {
    return unwrap(this, EventState).eventPhase;
  }

  composedPath() {
    const { currentTarget } = unwrap(this, EventState);
    return currentTarget ? [currentTarget] : [];
  }

  stopPropagation() {
    unwrap(this, EventState).isStopped = true;
  }

  stopImmediatePropagation() {
    const state = unwrap(this, EventState);
    state.isStopped = state.isStoppedAtOnce = true;
  }

  get cancelBubble() {
    return unwrap(this, EventState).isStopped;
  }

  set cancelBubble(value) {
    unwrap(this, EventState).isStopped ||= !!value;
  }

  preventDefault() {
    unwrap(this, EventState).cancel();
  }

  get returnValue() {
    return !unwrap(this, EventState).defaultPrevented;
  }

  set returnValue(value) {
    const state = unwrap(this, EventState);
    if (!value) state.cancel();
  }

  /** @param {any} type */
  initEvent(type, bubbles = false, cancelable = false) {
    requireArguments(arguments.length, 1, "initEvent");
    unwrap(this, EventState).reset(type, bubbles, cancelable);
  }
}
defineFields(Event, EventState, ["type", "bubbles", "cancelable", "composed", "defaultPrevented", "timeStamp"]);
defineInterface(Event);
each(["NONE", "CAPTURING_PHASE", "AT_TARGET", "BUBBLING_PHASE"], (name, phase) => defineConstant(Event, name, phase));

class CustomEventState extends EventState {
  /** @param {string} type @param {any} init */
  constructor(type, init) {
    super(type, init);
    this.detail = init.detail ?? null;
  }
}

class CustomEvent {
  /** @param {any} type @param {any} init */
  constructor(type, init = undefined) {
    initializeEvent(this, CustomEventState, arguments.length, type, init);
  }

  /** @param {any} type @param {any} detail */
  initCustomEvent(type, bubbles = false, cancelable = false, detail = null) {
    requireArguments(arguments.length, 1, "initCustomEvent");
    const state = unwrap(this, CustomEventState);
    if (state.reset(type, bubbles, cancelable)) state.detail = detail;
  }
}
defineFields(CustomEvent, CustomEventState, ["detail"]);
defineInterface(CustomEvent, Event);

/**
 * @typedef {{ callback: any, once: boolean, passive: boolean, isRemoved: boolean, forget: (() => void) | undefined }}
 * Listener
 */

/** The listeners of one type of event, by their callbacks. */
class Listeners {
  /** @type {Table<any, Listener>} */
  capturing = newTable();
  /** @type {Table<any, Listener>} */
  others = newTable();
  /**
   * The value of the `on` attribute, and the callback that stands for it.
   * @type {{ value: any, callback: Callback } | undefined}
   */
  handler;

  /** Those of each table as a list that never changes, until the tables do. @type {Listener[][] | undefined} */
  lists;

  /** @param {boolean} capture */
  of(capture) {
    return capture ? this.capturing : this.others;
  }

  /** @param {boolean} capture */
  listed(capture) {
    this.lists ??= [valuesOf(this.capturing), valuesOf(this.others)];
    return this.lists[capture ? 0 : 1];
  }

  get size() {
    return this.capturing.size + this.others.size;
  }
}

class EventTargetState extends State {
  /** @type {Table<string, Listeners> | undefined} */
  listeners;

  /** Called when a listener has been added or removed. */
  listenersChanged() {}

  /** @param {string} type */
  hasListeners(type) {
    return this.listeners !== undefined && this.listeners.has(type);
  }

  /** @param {string} type @param {any} callback @returns {Listener | undefined} Unless it is a duplicate. */
  listen(type, callback, capture = false, once = false, passive = false) {
    this.listeners ??= newTable();
    let listeners = this.listeners.get(type);
    if (!listeners) this.listeners.set(type, (listeners = new Listeners()));
    if (listeners.of(capture).has(callback)) return;
    const listener = { callback, once, passive, isRemoved: false, forget: undefined };
    listeners.of(capture).set(callback, listener);
    listeners.lists = undefined;
    this.listenersChanged();
    return listener;
  }

  /** @param {string} type @param {any} callback */
  unlisten(type, callback, capture = false) {
    const listeners = this.listeners?.get(type);
    const listener = listeners?.of(capture).get(callback);
    if (!listeners || !listener) return;
    listener.isRemoved = true;
    listener.forget?.();
    listeners.of(capture).delete(callback);
    listeners.lists = undefined;
    if (listeners.size === 0) this.listeners?.delete(type);
    this.listenersChanged();
  }

  /** Says whether the default action may follow. @param {EventState} event */
  dispatch(event) {
    event.target = event.currentTarget = this.object;
    event.eventPhase = AT_TARGET;
    this.#notify(event, true);
    this.#notify(event, false);
    event.currentTarget = null;
    event.eventPhase = NONE;
    event.isStopped = event.isStoppedAtOnce = false;
    return !event.defaultPrevented;
  }

  /** Dispatches an event of the platform's own. @param {any} object */
  fire(object) {
    const event = unwrap(object, EventState);
    event.isTrusted = true;
    return this.dispatch(event);
  }

  /** @param {EventState} event @param {boolean} capture */
  #notify(event, capture) {
    const listeners = this.listeners?.get(event.type)?.listed(capture);
    if (!listeners || event.isStopped) return;
    for (let index = 0; index < listeners.length && !event.isStoppedAtOnce; index++) {
      const { callback, once, passive, isRemoved } = listeners[index];
      if (isRemoved) continue;
      if (once) this.unlisten(event.type, callback, capture);
      event.isInPassiveListener = passive;
      try {
        if (typeof callback === "function") invoke(callback, this.object, event.object);
        else callback.handleEvent(event.object);
      } catch (error) {
        reportError(error);
      }
      event.isInPassiveListener = false;
    }
  }

  /** The value of an attribute such as `onabort`. @param {string} type */
  handler(type) {
    return this.listeners?.get(type)?.handler?.value ?? null;
  }

  /** A handler that replaces another keeps its place among the listeners. @param {string} type @param {any} value */
  setHandler(type, value) {
    const known = this.listeners?.get(type);
    if (known?.handler) {
      known.handler.value = value;
      if (isObject(value)) return;
      this.unlisten(type, known.handler.callback);
      known.handler = undefined;
    } else if (isObject(value)) {
      /** @param {any} event */
      const callback = (event) => {
        if (typeof handler.value === "function") this.runHandler(handler.value, unwrap(event, EventState));
      };
      const handler = { value, callback };
      this.listen(type, callback);
      /** @type {Listeners} */ (this.listeners?.get(type)).handler = handler;
    }
  }

  /** @param {Callback} handler @param {EventState} event */
  runHandler(handler, event) {
    if (invoke(handler, this.object, event.object) === false) event.cancel();
  }
}

/** The global object is a target too. @param {any} receiver @returns {EventTargetState} */
function targetOf(receiver) {
  return (receiver ?? global) === global ? require("./scope.js").scope : unwrap(receiver, EventTargetState);
}

/** @param {any} callback */
function checkListener(callback) {
  if (callback !== undefined && callback !== null && !isObject(callback)) {
    throw new TypeError("A listener must be a function or an object");
  }
}

/** @param {any} options */
const captures = (options) => !!(isObject(options) ? options.capture : options);

class EventTarget {
  constructor() {
    attach(this, new EventTargetState());
  }

  /** @param {any} type @param {any} callback @param {any} options */
  addEventListener(type, callback, options = undefined) {
    const target = targetOf(this);
    requireArguments(arguments.length, 2, "addEventListener");
    type = `${type}`;
    checkListener(callback);
    const capture = captures(options);
    const { once, passive, signal: given } = toDictionary(isObject(options) ? options : undefined, "The options");
    const signal = given === undefined ? undefined : require("./abort.js").toSignal(given);
    if (!callback || signal?.isAborted()) return;
    const listener = target.listen(type, callback, capture, !!once, !!passive);
    if (listener && signal) listener.forget = signal.onAbort(() => target.unlisten(type, callback, capture));
  }

  /** @param {any} type @param {any} callback @param {any} options */
  removeEventListener(type, callback, options = undefined) {
    const target = targetOf(this);
    requireArguments(arguments.length, 2, "removeEventListener");
    type = `${type}`;
    checkListener(callback);
    target.unlisten(type, callback, captures(options));
  }

  /** @param {any} object */
  dispatchEvent(object) {
    const target = targetOf(this);
    const event = unwrap(object, EventState, "The event");
    if (event.eventPhase !== NONE) throw failure("InvalidStateError", "The event is already being dispatched");
    event.isTrusted = false;
    return target.dispatch(event);
  }
}
defineInterface(EventTarget);

/**
 * Adds an attribute such as `onabort`.
 * @param {any} Interface @param {new (...values: any[]) => EventTargetState} Kind @param {string} type
 */
function defineHandler(Interface, Kind, type) {
  include(Interface, {
    get [`on${type}`]() {
      return unwrap(this, Kind).handler(type);
    },
    set [`on${type}`](/** @type {any} */ value) {
      unwrap(this, Kind).setHandler(type, value);
    },
  });
}

const { addEventListener, removeEventListener, dispatchEvent } = EventTarget.prototype;

module.exports = {
  CustomEvent, Event, EventTarget, addEventListener, dispatchEvent, removeEventListener, EventState, EventTargetState,
  defineHandler, initializeEvent,
};
