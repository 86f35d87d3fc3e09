// Runs the one Octane program that precedes it. A program checks its own results and throws if they are wrong.
function (quick) {
  // zlib takes the host for a shell, and looks these up.
  globalThis.print ??= (text) => console.log(text);
  globalThis.read ??= (file) => {
    throw new Error("cannot read " + file);
  };

  if (quick) {
    BenchmarkSuite.prototype.RunSingleBenchmark = function (benchmark) {
      const budget = 1000 / this.benchmarks.length;
      // NavierStokes checks its result on its fifteenth run.
      const leastRuns = benchmark.name === "NavierStokes" ? 15 : 1;
      const start = Date.now();
      let runs = 0;
      let elapsed = 0;
      while (runs < leastRuns || elapsed < budget) {
        benchmark.run();
        runs++;
        elapsed = Date.now() - start;
      }
      this.NotifyStep(new BenchmarkResult(benchmark, (elapsed * 1000) / runs, 0));
      return null;
    };
  }

  BenchmarkSuite.RunSuites({
    NotifyResult(name, score) {
      if (!name.endsWith("Latency")) console.log(name + " score: " + score);
    },
    NotifyError(name, error) {
      throw error;
    },
  });
}
