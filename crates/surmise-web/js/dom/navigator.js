// https://html.spec.whatwg.org/#the-navigator-object, as far as servers have it.

const { version } = require("../natives.js");
const { State, defineFields, defineInterface, illegalConstructor, instantiate } = require("../webidl.js");

class NavigatorState extends State {
  // A script has one thread, and is told nothing of the machine.
  hardwareConcurrency = 1;
  platform = "";
  userAgent = `Surmise/${version}`;
}

class Navigator {
  constructor() {
    throw illegalConstructor();
  }
}
defineFields(Navigator, NavigatorState, ["hardwareConcurrency", "platform", "userAgent"]);
defineInterface(Navigator);

module.exports = { Navigator, navigator: instantiate(Navigator, new NavigatorState()).object };
