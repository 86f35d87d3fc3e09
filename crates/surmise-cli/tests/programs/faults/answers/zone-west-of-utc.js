// env: TZ=UTC+3
console.log(String(new Date(0)), Temporal.Now.timeZoneId());
