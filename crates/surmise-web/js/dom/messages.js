// Channels within one runtime. A message is cloned when it is posted, and delivered in a task of its own.
// https://html.spec.whatwg.org/#channel-messaging

const { queueTask } = require("../natives.js");
const { each, filtered, freeze, includes, iteratorSymbol, newTable, valuesOf } = require("../intrinsics.js");
const {
  State, attach, defineFields, defineInterface, illegalConstructor, instantiate, isObject, optional, requireArguments,
  toSequence, toText, toUsvString, tryUnwrap, unwrap,
} = require("../webidl.js");
const { failure } = require("../failure.js");
const { Queue } = require("../queue.js");
const { cloneWith, toTransferList, transferListOf } = require("../clone.js");
const { Event, EventState, EventTarget, EventTargetState, defineHandler, initializeEvent } = require("./events.js");

/** @param {any} value */
const toPort = (value) => unwrap(value, MessagePortState, "A port").object;
/** @param {any} value */
const toPorts = (value) => freeze(value === undefined ? [] : toSequence(value, toPort, "The ports"));
/** @param {any} value */
const toSource = (value) => (value === undefined || value === null ? null : toPort(value));

class MessageEventState extends EventState {
  /** @param {string} type @param {any} init */
  constructor(type, init) {
    super(type, init);
    this.data = optional(init.data, (data) => data, null);
    this.lastEventId = optional(init.lastEventId, toText, "");
    this.origin = optional(init.origin, toUsvString, "");
    this.ports = toPorts(init.ports);
    this.source = toSource(init.source);
  }
}

class MessageEvent {
  /** @param {any} type @param {any} init */
  constructor(type, init = undefined) {
    initializeEvent(this, MessageEventState, arguments.length, type, init);
  }

  /** @param {any} type @param {any} data @param {any} source @param {any} ports */
  initMessageEvent(
    type,
    bubbles = false,
    cancelable = false,
    data = null,
    origin = "",
    id = "",
    source = null,
    ports = undefined,
  ) {
    requireArguments(arguments.length, 1, "initMessageEvent");
    const state = unwrap(this, MessageEventState);
    const given = new MessageEventState(`${type}`, { __proto__: null, data, lastEventId: id, origin, ports, source });
    if (!state.reset(given.type, bubbles, cancelable)) return;
    state.data = given.data;
    state.lastEventId = given.lastEventId;
    state.origin = given.origin;
    state.ports = given.ports;
    state.source = given.source;
  }
}
defineFields(MessageEvent, MessageEventState, ["data", "origin", "lastEventId", "source", "ports"]);
defineInterface(MessageEvent, Event);

/** @param {EventTargetState} target @param {any} data @param {any[]} ports */
function deliver(target, data, ports) {
  const event = new MessageEvent("message");
  const state = unwrap(event, MessageEventState);
  state.data = data;
  state.ports = freeze(ports);
  target.fire(event);
}

/** One end of a channel. It outlives the port that a transfer takes it from. */
class End {
  /** @type {Queue<{ data: any, ports: any[] }>} */
  messages = new Queue();
  /** @type {End | undefined} */
  other;
  /** The port that takes the messages, once it has started. @type {MessagePortState | undefined} */
  receiver;

  /** Schedules the delivery of one message. */
  wake() {
    queueTask(() => {
      if (!this.receiver || this.messages.length === 0) return;
      const { data, ports } = this.messages.shift();
      deliver(this.receiver, data, ports);
    });
  }

  disconnect() {
    if (this.other) this.other.other = undefined;
    this.other = undefined;
  }
}

class MessagePortState extends EventTargetState {
  /** @param {End | undefined} end None once the port is closed or transferred. */
  constructor(end) {
    super();
    this.end = end;
  }

  start() {
    const { end } = this;
    if (!end || end.receiver) return;
    end.receiver = this;
    for (let count = end.messages.length; count > 0; count--) end.wake();
  }

  /** @param {string} type @param {any} value */
  setHandler(type, value) {
    super.setHandler(type, value);
    if (type === "message") this.start();
  }

  transferPrototype() {
    return this.end && MessagePort.prototype;
  }

  /** @param {any} heir */
  transfer(heir) {
    if (this.end) this.end.receiver = undefined;
    attach(heir, new MessagePortState(this.end));
    this.end = undefined;
  }
}

class MessagePort {
  constructor() {
    throw illegalConstructor();
  }

  /** @param {any} message @param {any} options A transfer list, or a dictionary with one. */
  postMessage(message, options = undefined) {
    const port = unwrap(this, MessagePortState);
    requireArguments(arguments.length, 1, "postMessage");
    const method = isObject(options) ? options[iteratorSymbol] : undefined;
    const transfers =
      method === undefined || method === null ? transferListOf(options) : toTransferList(options, method);
    if (includes(transfers, this)) throw failure("DataCloneError", "A port cannot be sent through itself");
    const { copy, heirs } = cloneWith(message, transfers);
    const target = port.end?.other;
    const ports = filtered(heirs, (heir) => tryUnwrap(heir, MessagePortState) !== undefined);
    // A message that holds its own destination could never be received.
    if (!target || filtered(ports, (heir) => unwrap(heir, MessagePortState).end === target).length > 0) return;
    target.messages.push({ data: copy, ports });
    if (target.receiver) target.wake();
  }

  start() {
    unwrap(this, MessagePortState).start();
  }

  close() {
    const port = unwrap(this, MessagePortState);
    port.end?.disconnect();
    port.end = undefined;
  }
}
defineHandler(MessagePort, MessagePortState, "message");
defineHandler(MessagePort, MessagePortState, "messageerror");
defineInterface(MessagePort, EventTarget);

class MessageChannelState extends State {
  constructor() {
    super();
    const first = new End();
    const second = new End();
    first.other = second;
    second.other = first;
    this.port1 = instantiate(MessagePort, new MessagePortState(first)).object;
    this.port2 = instantiate(MessagePort, new MessagePortState(second)).object;
  }
}

class MessageChannel {
  constructor() {
    attach(this, new MessageChannelState());
  }
}
defineFields(MessageChannel, MessageChannelState, ["port1", "port2"]);
defineInterface(MessageChannel);

/** The open channels of each name. @type {Table<string, Table<BroadcastChannelState, BroadcastChannelState>>} */
const broadcasts = newTable();

class BroadcastChannelState extends EventTargetState {
  /** @param {string} name */
  constructor(name) {
    super();
    this.name = name;
    this.group = broadcasts.get(name) ?? newTable();
    this.group.set(this, this);
    broadcasts.set(name, this.group);
  }

  isOpen() {
    return this.group.has(this);
  }
}

class BroadcastChannel {
  /** @param {any} name */
  constructor(name) {
    requireArguments(arguments.length, 1, "BroadcastChannel");
    attach(this, new BroadcastChannelState(`${name}`));
  }

  /** @param {any} message */
  postMessage(message) {
    const sender = unwrap(this, BroadcastChannelState);
    requireArguments(arguments.length, 1, "postMessage");
    if (!sender.isOpen()) throw failure("InvalidStateError", "The channel is closed");
    const { copy } = cloneWith(message, []);
    each(valuesOf(sender.group), (channel) => {
      if (channel !== sender) queueTask(() => channel.isOpen() && deliver(channel, cloneWith(copy, []).copy, []));
    });
  }

  close() {
    const channel = unwrap(this, BroadcastChannelState);
    if (channel.group.delete(channel) && channel.group.size === 0) broadcasts.delete(channel.name);
  }
}
defineFields(BroadcastChannel, BroadcastChannelState, ["name"]);
defineHandler(BroadcastChannel, BroadcastChannelState, "message");
defineHandler(BroadcastChannel, BroadcastChannelState, "messageerror");
defineInterface(BroadcastChannel, EventTarget);

module.exports = { BroadcastChannel, MessageChannel, MessageEvent, MessagePort };
