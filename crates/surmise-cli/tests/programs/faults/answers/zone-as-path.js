// env: TZ=:/usr/share/zoneinfo/Europe/Berlin
// Berlin has summer time in July, as `date` says too. Given a path, node keeps the standard offset all year.
for (const month of [0, 6]) console.log(new Date(Date.UTC(2024, month, 1, 12)).getHours());
