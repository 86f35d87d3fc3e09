// A replacement by plain text must equal one by a function, which takes another path.
const subjects = ["", "b", "abc", "abcb", "bbbb", "a\u20acb\u20ac", "\u20ac", "\ud83d\ude00b", "xb-".repeat(50), "-".repeat(70) + "b"];
const patterns = [/b/, /b/g, /b/y, /b/gy, /[ab]/g, /x*/g, /x*/gu, /\u20ac/g, /(b)|-/g, /^|$/g, /[^]/g];
let count = 0;
for (const subject of subjects) {
  for (const pattern of patterns) {
    for (const text of ["", "-", "long ".repeat(9), "\u20ac"]) {
      const outcome = (replacement) => {
        /(q)/.exec("pqr");
        pattern.lastIndex = 1;
        const result = subject.replace(pattern, replacement);
        return [result, pattern.lastIndex, RegExp.leftContext, RegExp.lastMatch, RegExp.$1].join("|");
      };
      if (outcome(text) !== outcome(() => text)) console.log("differs:", subject, pattern, text);
      count++;
    }
  }
}
console.log(count);

// A wide result that has lost its wide characters is the same key as a narrow one.
const narrowed = "a\u20acb\u20ac".replace(/\u20ac/g, "");
console.log({ ab: 1 }[narrowed], new Set(["ab"]).has(narrowed), narrowed === "ab");

try {
  "x".repeat(1 << 16).replace(/x/g, "y".repeat(1 << 20));
} catch (error) {
  console.log(error.name);
}
