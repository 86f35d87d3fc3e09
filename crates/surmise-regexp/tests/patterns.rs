//! Patterns with known answers, through the public interface.

use surmise_regexp::{Abort, Anchor, Flags, Host, Regex, Scratch, SyntaxError, Text, validate};

/// Stops the search after a number of polls.
struct Patience(u32);

impl Host for Patience {
    fn should_stop(&mut self) -> bool {
        self.0 = self.0.saturating_sub(1);
        self.0 == 0
    }
}

fn utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

fn compile(pattern: &str, flags: &str) -> Result<Regex, SyntaxError> {
    let (pattern, flags) = (utf16(pattern), Flags::parse(flags.bytes()).unwrap());
    let regex = Regex::new(&pattern, flags);
    assert_eq!(validate(&pattern, flags).err(), regex.as_ref().err().copied());
    regex
}

/// The groups of the first match, joined by commas, with `-` for an unset one. Both widths must agree.
fn exec(pattern: &str, flags: &str, text: &str) -> Result<Option<String>, Abort> {
    let (regex, wide) = (compile(pattern, flags).unwrap(), utf16(text));
    let search = |text| {
        let mut scratch = Scratch::default();
        let found = regex.search(text, 0, Anchor::Anywhere, &mut scratch, &mut Patience(200))?;
        Ok(found.map(|captures| {
            let show = |group| captures.get(group).map_or("-".into(), |range| String::from_utf16_lossy(&wide[range]));
            (0..captures.group_count()).map(show).collect::<Vec<_>>().join(",")
        }))
    };
    let result = search(Text::Utf16(&wide));
    let narrow: Result<Vec<u8>, _> = wide.iter().map(|&unit| u8::try_from(unit)).collect();
    if let Ok(narrow) = &narrow {
        assert_eq!(search(Text::Latin1(narrow)), result, "/{pattern}/{flags}");
    }
    result
}

#[test]
fn finds_the_expected_groups() {
    for (pattern, flags, text, expected) in [
        (r"(\w+)@(\w+)\.com", "", "to: ann@site.com", Some("ann@site.com,ann,site")),
        (r"(?:(x)|(y))+", "", "xy", Some("xy,-,y")),
        (r"(x*)*", "", "y", Some(",-")),
        (r"(x*)+", "", "y", Some(",")),
        (r"(?:x|xy){2,3}?z", "", "xxyxz", Some("xxyxz")),
        (r"<.*?>", "", "<a><b>", Some("<a>")),
        (r"if|in|int|for|else", "", " int", Some("in")),
        (r"(?=(x+))x*y\1", "", "xxxyx", Some("xyx,x")),
        (r"(?!(x)y)\w", "", "xy", Some("y,-")),
        (r"(?<=(\d+)(\d+))$", "", "2468", Some(",2,468")),
        (r"(?<=\1(x))y", "i", "Xxy", Some("y,x")),
        (r"(?:(?<n>x)|(?<n>y))\k<n>", "", "xyy", Some("yy,-,y")),
        (r"^b$", "m", "a\nb\nc", Some("b")),
        (r"\.js$", "", "a.js.js", Some(".js")),
        (r"(?i:x)y(?-i:z)", "", "XYz Xyz", Some("Xyz")),
        (r"\c\8\101{,", "", "\\c8A{,", Some("\\c8A{,")),
        (r"[\d-x]+", "", "a1-x", Some("1-x")),
        ("k", "i", "\u{212A}", None),
        ("k", "iu", "\u{212A}", Some("\u{212A}")),
        ("\u{B5}", "i", "\u{39C}", Some("\u{39C}")),
        ("\u{390}", "iu", "\u{1FD3}", Some("\u{1FD3}")),
        (r"\P{Lu}", "iu", "A", Some("A")),
        (r"\P{Lu}", "iv", "A", None),
        (r"^.$", "u", "😀", Some("😀")),
        (r"\ude00", "u", "😀", None),
        (r"[\p{L}--[a-z]]+", "v", "abÇD", Some("ÇD")),
        (r"[\q{ab|abc|}x]", "v", "abc", Some("abc")),
        (r"^\p{RGI_Emoji}$", "v", "👍🏽", Some("👍🏽")),
        (r"\p{Script=Greek}+", "u", "abγδ", Some("γδ")),
    ] {
        assert_eq!(exec(pattern, flags, text).unwrap().as_deref(), expected, "/{pattern}/{flags}");
    }
}

#[test]
fn a_match_is_found_at_every_place_in_a_long_text() {
    // Each decoy has the pattern's rarest bytes in their places, and does not match.
    for (pattern, flags, decoy, wanted) in [
        ("agg[gt]taa|tta[ac]cct", "i", "aGgCtaA ", "TTAccCT"),
        (r"\w=\w\w;", "", " =a-; ", "k=v1;"),
        (r"\d+@\d+", "", "@1 2@ ", "12@3"),
        (r"(?:\d|\d\d\d)(?:<<)\d", "", "<<1<< ", "123<<4"),
        (r"[^ ~]{2}=>", "u", " \u{1F600}=> ", "\u{1F600}\u{1F600}=>"),
        (r"\d*abcdefghijklmnopqr", "", "abcdefghijklmnopq ", "1abcdefghijklmnopqr"),
        ("<[a-z][a-z]>", "", "<1a>", "<em>"),
        ("q[a-z]ÿ", "", "q1ÿ", "qzÿ"),
    ] {
        let filler = |length: usize| decoy.chars().cycle().take(length).collect::<String>();
        for (before, after) in (0..110).flat_map(|before| [0, 1, 7, 45].map(|after| (before, after))) {
            let text = format!("{}~{wanted}{}", filler(before), "~".repeat(after));
            assert_eq!(exec(pattern, flags, &text), Ok(Some(wanted.into())), "{text}");
            assert_eq!(exec(pattern, flags, &filler(before)), Ok(None), "{text}");
        }
    }
}

#[test]
fn rejects_malformed_patterns() {
    for (pattern, flags, error) in [
        ("(", "", SyntaxError::UnterminatedGroup),
        (")", "", SyntaxError::UnmatchedParenthesis),
        ("x**", "", SyntaxError::NothingToRepeat),
        ("(?<=x)+", "", SyntaxError::NothingToRepeat),
        ("x{2,1}", "", SyntaxError::QuantifierOutOfOrder),
        ("x{", "u", SyntaxError::IncompleteQuantifier),
        ("[z-a]", "", SyntaxError::RangeOutOfOrder),
        ("(?<n>x)(?:y|(?<n>z))", "", SyntaxError::DuplicateGroupName),
        (r"(?<n>x)\k<m>", "", SyntaxError::UnknownGroupName),
        ("(?i-i:x)", "", SyntaxError::RepeatedModifier),
        (r"\p{RGI_Emoji}", "u", SyntaxError::InvalidPropertyName),
        (r"[^\q{xy}]", "v", SyntaxError::NegatedStrings),
        ("[x&&y--z]", "v", SyntaxError::InvalidSetOperation),
    ] {
        assert_eq!(compile(pattern, flags).err(), Some(error), "/{pattern}/{flags}");
    }
}

#[test]
fn deep_nesting_needs_little_native_stack() {
    let check = || {
        let nested = |depth| format!("{}x{}", "(?:y|".repeat(depth), ")z".repeat(depth));
        assert_eq!(exec(&nested(5000), "", "yz"), Ok(Some("yz".into())));
        assert_eq!(compile(&nested(100_000), "").err(), Some(SyntaxError::TooLarge));
        assert_eq!(compile(&"[".repeat(100_000), "v").err(), Some(SyntaxError::TooLarge));
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_pattern_whose_compilation_was_interrupted_still_works() {
    let (regex, text) = (compile(&"(?:a|bc)d".repeat(10_000), "").unwrap(), "bcd".repeat(10_000));
    let matches = |text: &str, patience| {
        let (text, mut scratch) = (Text::Latin1(text.as_bytes()), Scratch::default());
        regex.search(text, 0, Anchor::Here, &mut scratch, &mut Patience(patience)).map(|found| found.is_some())
    };
    // This text fails at its first character, so only the compiler polls more than once.
    assert_eq!(matches(&text[1..], 3), Err(Abort::Interrupted));
    assert_eq!(matches(&text, u32::MAX), Ok(true));
    assert_eq!(matches(&text[1..], 3), Ok(false));
}

#[test]
fn runaway_searches_end_in_an_error() {
    assert_eq!(exec("(x+)+\\1y", "", &"x".repeat(60)), Err(Abort::Interrupted));
    assert_eq!(exec("(?:x?){4000000000}", "", ""), Err(Abort::StackExhausted));
}
