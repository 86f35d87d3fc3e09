// env: LANGUAGE=tlh:de_CH.UTF-8
console.log(new Intl.NumberFormat().resolvedOptions().locale, (1234.5).toLocaleString());
