// Running into new code at the end of a long loop is no lost bet.
let sum = 0;
for (let i = 0; i < 100000; i++) sum += i & 3; // never: deopt info
for (let i = 0; ; i++) if (i > 100000) break; else sum += i & 1; // never: deopt info
console.log(sum); // never: deopt info
