// Makes a `DOMException`. Most programs never need one, so its file loads only then.

/** @param {string} name @param {string} message @returns {any} */
function failure(name, message) {
  const { DOMException } = require("./dom/exception.js");
  return new DOMException(message, name);
}

module.exports = { failure };
