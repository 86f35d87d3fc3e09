// https://w3c.github.io/hr-time/

const { now, timeOrigin } = require("../natives.js");
const { defineFields, defineInterface, illegalConstructor, include, instantiate, unwrap } = require("../webidl.js");
const { EventTarget, EventTargetState } = require("./events.js");

class PerformanceState extends EventTargetState {
  timeOrigin = timeOrigin();
}

class Performance {
  constructor() {
    throw illegalConstructor();
  }

  toJSON() {
    return { timeOrigin: unwrap(this, PerformanceState).timeOrigin };
  }
}
include(Performance, { now });
defineFields(Performance, PerformanceState, ["timeOrigin"]);
defineInterface(Performance, EventTarget);

module.exports = { Performance, performance: instantiate(Performance, new PerformanceState()).object };
