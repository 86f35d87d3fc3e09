// env: TZ=CET-1CEST,M3.5.0,M10.5.0/3
for (const month of [0, 6]) console.log(new Date(Date.UTC(2024, month, 1, 12)).getHours(), new Date(2024, month, 1, 12).toISOString());
console.log(Temporal.Now.zonedDateTimeISO().offsetNanoseconds / 6e10 === -new Date().getTimezoneOffset());
