//! A runtime's locale and time zone, and what `Intl` does beyond everyday use.

use surmise::{ErrorKind, Result, Runtime};

use crate::{stressed, text};

const SUMMER: &str = "new Date(Date.UTC(2024, 6, 1, 12))";

#[test]
fn each_runtime_has_its_own_locale_and_time_zone() -> Result<()> {
    let script = format!("[1234.5.toLocaleString(), {SUMMER}.toLocaleString(), {SUMMER}.getHours()].join('|')");
    let mut swiss = Runtime::builder().locale("DE-ch").time_zone("europe/zurich").build()?;
    let mut indian = Runtime::builder().locale("en-u-hc-h23").time_zone("+0530").build()?;
    assert_eq!(text(&mut swiss, &script), "1'234.5|1.7.2024, 14:00:00|14");
    assert_eq!(text(&mut indian, &script), "1,234.5|7/1/2024, 17:30:00|17");

    let defaults = "{ const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions(); `${locale} ${timeZone}` }";
    assert_eq!(text(&mut swiss, defaults), "de-CH Europe/Zurich");
    assert_eq!(text(&mut indian, defaults), "en-u-hc-h23 +05:30");
    assert_eq!(text(&mut Runtime::builder().time_zone("Etc/GMT").build()?, defaults), "en-US UTC");
    #[cfg(feature = "temporal")]
    assert_eq!(text(&mut swiss, "Temporal.Now.timeZoneId()"), "Europe/Zurich");
    Ok(())
}

#[test]
fn a_locale_or_time_zone_that_cannot_be_used_is_refused() {
    let builders = [
        (Runtime::builder().locale("de_CH.UTF-8"), "not a BCP 47"),
        (Runtime::builder().locale("tlh"), "no data"),
        (Runtime::builder().time_zone("Mars/Olympus"), "'Mars/Olympus'"),
        (Runtime::builder().time_zone("+24:00"), "'+24:00'"),
    ];
    for (builder, words) in builders {
        let error = builder.build().expect_err(words);
        assert!(error.kind() == ErrorKind::Usage && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn formatters_follow_their_runtime_to_another_thread() {
    let mut rt = stressed();
    rt.eval::<()>(
        "var { compare } = new Intl.Collator('sv'), words = new Intl.Segmenter('th', { granularity: 'word' })",
    )
    .unwrap();
    let script = "['ö', 'z'].sort(compare) + [...words.segment('ภาษาไทย')].length";
    assert_eq!(std::thread::spawn(move || text(&mut rt, script)).join().unwrap(), "z,ö2");
}

#[test]
fn a_formatter_outlives_its_place_in_the_cache() {
    let script = "const { format } = new Intl.NumberFormat('de', { style: 'currency', currency: 'EUR', currencyDisplay: 'name' });
        format({ valueOf() {
            for (let i = 0; i < 150; i++) new Intl.NumberFormat('en', { numberingSystem: 'n' + (100 + i) });
            return 2;
        } })";
    assert_eq!(text(&mut stressed(), script), "2,00 Euro");
}

#[test]
fn a_repeated_call_sees_changed_arguments() {
    let script = "const options = {}, locales = ['en'], seen = [];
        const show = (...rest) => seen.push(1234.5.toLocaleString(...rest));
        show('de'); show('d' + 'e-CH'); show(); show(locales); locales[0] = 'de'; show(locales);
        show('en', options); options.useGrouping = false; show('en', options);
        seen.join(' ')";
    assert_eq!(text(&mut stressed(), script), "1.234,5 1'234.5 1,234.5 1,234.5 1.234,5 1,234.5 1234.5");
}

#[test]
fn long_texts_get_the_answers_of_short_ones() {
    let checks = [
        "const same = 'a'.repeat(70000); ('é' + same).localeCompare('e' + same + 'b') < 0",
        "const same = 'a'.repeat(70000); (same + 'É').localeCompare(same + 'e', 'en', { sensitivity: 'base' }) === 0",
        "'ΟΔΟΣ '.repeat(2000).toLocaleLowerCase('el') === 'οδος '.repeat(2000)",
        "const phrase = `can't stop 3.5 `, words = (text) => [...new Intl.Segmenter('en', { granularity: 'word' }).segment(text)];
            words(phrase.repeat(300)).length === 300 * words(phrase).length",
        "[...new Intl.Segmenter().segment('a' + '🇩🇪'.repeat(700))].length === 701",
        "const long = 'ab.'.repeat(50000) + 'c';
            new Intl.Segmenter('en', { granularity: 'word' }).segment(long + ' d').containing(9).segment === long",
        "(10n ** 40000n).toLocaleString('en') === '10' + ',000'.repeat(13333)",
    ];
    let mut rt = Runtime::new();
    for check in checks {
        assert_eq!(text(&mut rt, &format!("{{ {check} }}")), "true", "{check}");
    }
}

#[test]
fn sorting_by_keys_agrees_with_calling_the_collator() {
    let script = "const pieces = ['a', 'A', 'á', 'a\\u0301', 'ch', 'c', '-', '2', '10', 'я', '\\ud800', 'the same long start '];
        const words = pieces.flatMap((first) => pieces.map((second) => first + second));
        [{}, { sensitivity: 'base' }, { sensitivity: 'case', numeric: true }, { caseFirst: 'upper', ignorePunctuation: true }].map((options) => {
            const { compare } = new Intl.Collator('cs', options);
            return [words, [...words, 7, undefined]].every((all) => all.toSorted(compare).join() === all.toSorted((a, b) => compare(a, b)).join());
        })";
    assert_eq!(text(&mut stressed(), script), "true,true,true,true");
}

#[test]
#[cfg(feature = "temporal")]
fn only_formatters_take_the_calendar_islamic() {
    let mut rt = Runtime::new();
    assert_eq!(text(&mut rt, "Intl.DateTimeFormat('ar-u-ca-islamic').resolvedOptions().calendar"), "islamic-umalqura");
    for source in
        ["new Temporal.PlainDate(2024, 1, 1, 'Islamic')", "Temporal.PlainDate.from('2024-01-01[!u-ca=islamic]')"]
    {
        assert!(crate::failure(&mut rt, source).to_string().contains("ambiguous"), "{source}");
    }
}
