for (const zone of ["Europe/Lisbon", "America/Nuuk", "Europe/London", "Europe/Moscow", "America/Whitehorse"]) {
  const walk = (start, direction) => {
    const found = [];
    let at = Temporal.ZonedDateTime.from(`${start}[${zone}]`);
    while ((at = at.getTimeZoneTransition(direction)) && at.year >= 1960 && at.year < 2045) found.push(at);
    return found;
  };
  const [forward, backward] = [walk("1960-01-01", "next"), walk("2045-01-01", "previous")];
  const isChange = (at) => at.offset != at.subtract({ nanoseconds: 1 }).offset;
  console.log(zone, forward.length > 0 && forward.every(isChange), String(forward) == String(backward.reverse()));
}
