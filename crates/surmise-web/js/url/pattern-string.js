// Splits the text of a whole URL pattern into those of its components.
// https://urlpattern.spec.whatwg.org/#constructor-string-parsing

const { create, includes, slice } = require("../intrinsics.js");
const { State } = require("../webidl.js");
const { tokenize } = require("./pattern-syntax.js");

class Splitter extends State {
  /** @type {Dictionary<string | undefined>} */
  init = create(null);
  position = 0;
  isSpecial = false;

  /** @param {string} text */
  constructor(text) {
    super();
    this.text = text;
    this.tokens = tokenize(text, false);
  }

  /**
   * Whether the token at `index` is this character, with no meaning in a pattern.
   * @param {number} index @param {string} character
   */
  isPlain(index, character) {
    if (index >= this.tokens.length) return false;
    const { type, value } = this.tokens[index];
    return value === character && (type === "char" || type === "escaped" || type === "invalid");
  }

  /** A question mark after a group is that group's modifier. @param {number} index */
  startsSearch(index) {
    if (this.isPlain(index, "?")) return true;
    if (this.tokens[index].value !== "?") return false;
    return index === 0 || !includes(["name", "regexp", "}", "*"], this.tokens[index - 1].type);
  }

  /**
   * The first token from here on, outside braces, that `stops` accepts, or else the last.
   * @param {(index: number) => boolean} stops
   */
  find(stops) {
    const last = this.tokens.length - 1;
    let depth = 0;
    for (let index = this.position; index < last; index++) {
      const { type } = this.tokens[index];
      if (type === "{") depth++;
      else if (depth > 0) depth -= type === "}" ? 1 : 0;
      else if (stops(index)) return index;
    }
    return last;
  }

  /** @param {string} component @param {number} end */
  take(component, end) {
    this.init[component] = slice(this.text, this.tokens[this.position].index, this.tokens[end].index);
    this.position = end;
  }

  /** Steps over a delimiter if it is next. @param {string} character */
  skip(character) {
    const isNext = character === "?" ? this.startsSearch(this.position) : this.isPlain(this.position, character);
    if (isNext) this.position++;
    return isNext;
  }

  /** @param {number} index */
  endsPath = (index) => this.startsSearch(index) || this.isPlain(index, "#");
  /** @param {number} index */
  endsAuthority = (index) => this.isPlain(index, "/") || this.endsPath(index);

  takeAuthority() {
    const at = this.find((index) => this.isPlain(index, "@") || this.endsAuthority(index));
    if (this.isPlain(at, "@")) {
      this.take(
        "username",
        this.find((index) => index === at || this.isPlain(index, ":")),
      );
      if (this.skip(":")) this.take("password", at);
      this.skip("@");
    }
    let brackets = 0;
    const endsHost = (/** @type {number} */ index) => {
      if (this.isPlain(index, "[")) brackets++;
      if (this.isPlain(index, "]")) brackets--;
      return (brackets === 0 && this.isPlain(index, ":")) || this.endsAuthority(index);
    };
    this.take("hostname", this.find(endsHost));
    // A host with no port means the default one.
    this.init.port = "";
    if (this.skip(":")) this.take("port", this.find(this.endsAuthority));
  }

  /** @param {(protocol: string) => boolean} matchesSpecialScheme */
  split(matchesSpecialScheme) {
    const { init } = this;
    const colon = this.find((index) => this.isPlain(index, ":"));
    let hasAuthority = false;
    if (this.isPlain(colon, ":")) {
      this.take("protocol", colon);
      this.skip(":");
      this.isSpecial = matchesSpecialScheme(init.protocol ?? "");
      const hasSlashes = this.isPlain(this.position, "/") && this.isPlain(this.position + 1, "/");
      if (hasSlashes) this.position += 2;
      hasAuthority = hasSlashes || this.isSpecial;
      if (hasAuthority) this.takeAuthority();
      else init.hostname = init.port = "";
    }
    const isAbsolute = init.protocol !== undefined;
    const pathEnd = this.find(this.endsPath);
    const isLast = pathEnd === this.tokens.length - 1;
    if (pathEnd > this.position || (isAbsolute ? !hasAuthority : isLast)) this.take("pathname", pathEnd);
    else if (isAbsolute && !isLast) init.pathname = this.isSpecial ? "/" : "";

    if (this.skip("?"))
      this.take(
        "search",
        this.find((index) => this.isPlain(index, "#")),
      );
    if (this.skip("#")) {
      if (init.pathname !== undefined) init.search ??= "";
      this.take("hash", this.tokens.length - 1);
    }
    return init;
  }
}

module.exports = { Splitter };
