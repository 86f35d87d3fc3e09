// What the harness and the tests expect of a worker, and the printing of their results.

/**
 * Runs before the harness, and gives the function that runs after it and the helpers.
 * @param {{ file: string, data: Record<string, string>, mark: string, stride: number }} settings
 */
function wptPrepare({ file, data, mark, stride }) {
  const scope = /** @type {any} */ (globalThis);
  const { console, fetch, process, Response } = scope;
  const { log } = console;
  const { stringify } = JSON;

  scope.self ??= scope;
  // A helper that sees these takes itself for a module of Node.js.
  for (const name of ["module", "exports"]) delete scope[name];
  scope.location = new URL(`https://web-platform.test/${file}`);
  scope.GLOBAL = { isWindow: () => false, isWorker: () => false, isShadowRealm: () => false };
  // Nothing reaches a network: a test gets its data files, and `data:` URLs.
  scope.fetch = async (/** @type {any} */ input, /** @type {any} */ init) => {
    if (Object.hasOwn(data, input)) return new Response(data[input]);
    if (typeof input === "string" && input.startsWith("data:")) return fetch(input, init);
    throw new TypeError("There is no server");
  };

  // A worker resolves a request's URL against its location.
  scope.Request = new Proxy(scope.Request, {
    construct(Request, values, target) {
      if (typeof values[0] === "string" && !URL.canParse(values[0]))
        values[0] = URL.parse(values[0], scope.location) ?? values[0];
      return Reflect.construct(Request, values, target);
    },
  });
  // It stands for the suite's helper, which gets a shared buffer by way of WebAssembly.
  scope.createBuffer = (/** @type {string} */ type, /** @type {any[]} */ ...values) => new scope[type](...values);

  // The harness judges what nothing catches, so the run goes on.
  for (const type of ["error", "unhandledrejection"]) {
    scope.addEventListener?.(type, (/** @type {Event} */ event) => event.preventDefault());
  }
  process?.on("uncaughtException", () => {}).on("unhandledRejection", () => {});
  // Node.js waits for ever on an open port.
  if (process && file.startsWith("webmessaging")) scope.setTimeout(() => process.exit(), 2000).unref();

  /** The escapes keep lone surrogates and line breaks out of the line. @param {any} text */
  const plain = (text) => stringify(`${text}`).slice(1, -1);
  /** @param {string} name @param {any} failure */
  const report = (name, failure) =>
    log("%s", `${mark}[${stringify(plain(name))},${failure && stringify(plain(failure))}]`);

  return () => {
    let count = 0;
    const { subsetTest } = scope;
    if (stride > 1)
      scope.subsetTest = (/** @type {any[]} */ ...values) => (count++ % stride === 0 ? subsetTest(...values) : null);
    const seen = new Set();
    scope.add_test_state_callback((/** @type {any} */ test) => {
      if (!seen.has(test)) report(test.name, "no result");
      seen.add(test);
    });
    scope.add_result_callback((/** @type {any} */ test) =>
      report(test.name, test.status === test.PASS ? null : test.message || "failed"),
    );
    scope.add_completion_callback((/** @type {any} */ _, /** @type {any} */ harness) => {
      // Some files give two subtests one name, which is no fault of an engine.
      if (harness.status !== harness.OK && !/duplicate test name/.test(harness.message))
        report("(the harness)", harness.message || "failed");
      // A test may leave an interval behind.
      if (!process) for (let id = scope.setTimeout(() => {}); id > 0; id--) scope.clearTimeout(id);
      process?.stdout.write("", () => process.exit());
    });
  };
}
