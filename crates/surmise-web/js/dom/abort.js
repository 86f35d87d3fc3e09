// https://dom.spec.whatwg.org/#aborting-ongoing-activities
//
// A signal that depends on others is known to them only while something waits for it. Otherwise it asks them, so a
// long-lived signal does not collect every signal that was ever derived from it.

const { awaitTask, queueTask } = require("../natives.js");
const { each, newTable, sort, valuesOf } = require("../intrinsics.js");
const {
  State, attach, defineFields, defineInterface, illegalConstructor, instantiate, requireArguments, show, toCount,
  toSequence, unwrap,
} = require("../webidl.js");
const { failure } = require("../failure.js");
const { Event, EventTarget, EventTargetState, defineHandler } = require("./events.js");

/** Orders the making of signals, and their aborting. */
let clock = 0;

class AbortSignalState extends EventTargetState {
  createdAt = ++clock;
  abortedAt = 0;
  aborted = false;
  /** @type {any} */
  reason;
  /** The independent signals that abort this one. @type {AbortSignalState[] | undefined} */
  sources;
  /** @type {Table<AbortSignalState, AbortSignalState> | undefined} */
  dependents;
  /** @type {Table<Callback, Callback> | undefined} */
  actions;
  /** How many of those something is waiting for. */
  awaitedActions = 0;
  /** The task of `AbortSignal.timeout`. @type {number | undefined} */
  task;

  isAborted() {
    if (this.aborted || !this.sources) return this.aborted;
    /** @type {AbortSignalState | undefined} */
    let earliest;
    each(this.sources, (source) => {
      if (source.aborted && source.abortedAt < (earliest?.abortedAt ?? Infinity)) earliest = source;
    });
    if (earliest) this.#mark(earliest.reason);
    return this.aborted;
  }

  /** @param {any} reason */
  #mark(reason) {
    this.aborted = true;
    this.abortedAt = ++clock;
    this.reason = reason;
    this.listenersChanged();
    this.sources = undefined;
  }

  /** Whether the program could have more to do once it is aborted. @returns {boolean} */
  isAwaited() {
    let isAwaited = this.hasListeners("abort") || this.awaitedActions > 0;
    this.dependents?.forEach((dependent) => (isAwaited ||= dependent.isAwaited()));
    return isAwaited;
  }

  listenersChanged() {
    const isWatched = this.hasListeners("abort") || !!this.actions?.size || !!this.dependents?.size;
    // A time-out that no one waits for must not keep the program running.
    if (this.task !== undefined) awaitTask(this.task, this.isAwaited());
    each(this.sources ?? [], (source) => {
      if (isWatched && !this.aborted && !source.aborted) (source.dependents ??= newTable()).set(this, this);
      else source.dependents?.delete(this);
      source.listenersChanged();
    });
  }

  /** @param {string} type @param {any} callback */
  listen(type, callback, capture = false, once = false, passive = false) {
    this.isAborted();
    return super.listen(type, callback, capture, once, passive);
  }

  /**
   * Runs `action` before the listeners, and gives a way to withdraw it. The signal is not aborted yet.
   * @param {() => void} action @param {boolean} isAwaited Whether a time-out should keep the program running for it.
   */
  onAbort(action, isAwaited = false) {
    (this.actions ??= newTable()).set(action, action);
    if (isAwaited) this.awaitedActions++;
    this.listenersChanged();
    return () => {
      if (this.actions?.delete(action) && isAwaited) this.awaitedActions--;
      this.listenersChanged();
    };
  }

  /** @param {any} reason */
  abort(reason) {
    if (this.aborted) return;
    const dependents = sort(this.dependents ? valuesOf(this.dependents) : [], (a, b) => a.createdAt - b.createdAt);
    this.#mark(reason === undefined ? failure("AbortError", "This operation was aborted") : reason);
    each(dependents, (dependent) => dependent.#mark(this.reason));
    this.#announce();
    each(dependents, (dependent) => dependent.#announce());
  }

  #announce() {
    this.actions?.forEach((action) => action());
    this.actions = undefined;
    if (this.hasListeners("abort")) this.fire(new Event("abort"));
  }
}
show(AbortSignalState, ["aborted"]);

const newSignal = () => instantiate(AbortSignal, new AbortSignalState());

/** @param {any} value */
const toSignal = (value) => unwrap(value, AbortSignalState, "The signal");

/** A signal that is aborted with the first of these. @param {AbortSignalState[]} signals */
function dependentSignal(signals) {
  const signal = newSignal();
  /** @type {Table<AbortSignalState, AbortSignalState>} */
  const sources = newTable();
  each(signals, (given) => {
    if (given.isAborted()) signal.abort(given.reason);
    else each(given.sources ?? [given], (source) => sources.set(source, source));
  });
  if (!signal.aborted) signal.sources = valuesOf(sources);
  return signal;
}

class AbortSignal {
  constructor() {
    throw illegalConstructor();
  }

  /** @param {any} reason */
  static abort(reason = undefined) {
    const signal = newSignal();
    signal.abort(reason);
    return signal.object;
  }

  /** @param {any} milliseconds */
  static timeout(milliseconds) {
    requireArguments(arguments.length, 1, "AbortSignal.timeout");
    const delay = toCount(milliseconds, "The delay");
    const signal = newSignal();
    signal.task = queueTask(
      () => signal.abort(failure("TimeoutError", "The operation was aborted due to timeout")),
      delay,
    );
    signal.listenersChanged();
    return signal.object;
  }

  /** @param {any} signals */
  static any(signals) {
    return dependentSignal(toSequence(signals, toSignal, "The signals")).object;
  }

  get aborted() {
    return unwrap(this, AbortSignalState).isAborted();
  }

  get reason() {
    const signal = unwrap(this, AbortSignalState);
    return signal.isAborted() ? signal.reason : undefined;
  }

  throwIfAborted() {
    const signal = unwrap(this, AbortSignalState);
    if (signal.isAborted()) throw signal.reason;
  }
}
defineHandler(AbortSignal, AbortSignalState, "abort");
defineInterface(AbortSignal, EventTarget);

class AbortControllerState extends State {
  signal = newSignal().object;
}

class AbortController {
  constructor() {
    attach(this, new AbortControllerState());
  }

  /** @param {any} reason */
  abort(reason = undefined) {
    toSignal(unwrap(this, AbortControllerState).signal).abort(reason);
  }
}
defineFields(AbortController, AbortControllerState, ["signal"]);
defineInterface(AbortController);

module.exports = { AbortController, AbortSignal, AbortSignalState, dependentSignal, newSignal, toSignal };
