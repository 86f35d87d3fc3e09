//! Native code must agree with the matcher, on random patterns and texts.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::matcher::Matcher;
use crate::{Flags, syntax};

/// Stops the search after a number of polls.
struct Patience(u32);

impl Host for Patience {
    fn should_stop(&mut self) -> bool {
        self.0 -= 1;
        self.0 == 0
    }
}

type Outcome = Result<Option<Vec<u32>>, Abort>;

/// What the matcher and, if the pattern is supported, native code find.
fn outcomes<U: Unit>(pattern: &str, flags: Flags, text: &[U], memory: &CodeMemory) -> Option<[Outcome; 2]> {
    let tree = syntax::parse(&pattern.encode_utf16().collect::<Vec<_>>(), flags, &|_| false).ok()?;
    let program = Program::new(&tree, flags, U::WIDE, &mut || false).unwrap();
    let native = Native::compile(&program, U::WIDE, memory)?;
    let captures = |scratch: &Scratch| scratch.registers[..2 * program.group_count as usize].to_vec();
    let interpret = || {
        let (mut scratch, mut host) = (Scratch::default(), Patience(200));
        for start in 0..=text.len() {
            if let Attempt::Matched = Matcher::new(&program, text, &mut scratch, &mut host).attempt(start)? {
                return Ok(Some(captures(&scratch)));
            }
        }
        Ok(None)
    };
    // One frame and no fuel, so that both kinds of suspension happen.
    let mut scratch = Scratch { frames: vec![Frame::default()], ..Scratch::default() };
    let attempt = native.attempt(text, 0, text.len(), &mut scratch, &mut Patience(200));
    Some([interpret(), attempt.map(|attempt| matches!(attempt, Attempt::Matched).then(|| captures(&scratch)))])
}

fn patterns() -> impl Strategy<Value = String> {
    let atoms = r"a b c ab abca é λ 😀 . \w \W \s [ab] [^a] [a-cλ] [^\n😀] [^] ^ $ \b \B \1 \2 (?:)";
    let quantifiers = vec!["*", "+", "?", "*?", "+?", "??", "{2}", "{9}", "{1,3}", "{2,}", "{0,2}?", "{2,}?"];
    select(atoms.split(' ').map(String::from).collect::<Vec<_>>()).prop_recursive(5, 32, 5, move |inner| {
        let openers = select(vec!["(", "(", "(", "(?=", "(?!", "(?<=", "(?<!"]);
        prop_oneof![
            prop::collection::vec(inner.clone(), 2..5).prop_map(|terms| terms.concat()),
            prop::collection::vec(inner.clone(), 2..6).prop_map(|choices| format!("(?:{})", choices.join("|"))),
            (openers, inner.clone()).prop_map(|(opener, body)| format!("{opener}{body})")),
            (inner, select(quantifiers.clone())).prop_map(|(body, quantifier)| format!("(?:{body}){quantifier}")),
        ]
    })
}

fn texts() -> impl Strategy<Value = Vec<u16>> {
    let mut pieces: Vec<Vec<u16>> = "a,a,b,c,ab,A, ,\n,é,λ,😀".split(',').map(|s| s.encode_utf16().collect()).collect();
    pieces.extend([vec![0xD83D], vec![0xDE00]]);
    prop::collection::vec(select(pieces), 0..12).prop_map(|pieces| pieces.concat())
}

#[test]
fn native_code_agrees_with_the_matcher() {
    let memory = CodeMemory::new();
    let flags =
        select(vec!["", "", "i", "m", "s", "u", "iu"]).prop_map(|letters| Flags::parse(letters.bytes()).unwrap());
    proptest!(|(pattern in patterns(), flags in flags, texts in prop::collection::vec(texts(), 8))| {
        for wide in texts {
            let narrow: Vec<u8> = wide.iter().filter_map(|&unit| unit.try_into().ok()).collect();
            let both = [outcomes(&pattern, flags, &wide, &memory), outcomes(&pattern, flags, &narrow, &memory)];
            for pair in both.into_iter().flatten() {
                if let [Ok(expected), Ok(found)] = pair {
                    prop_assert_eq!(expected, found, "{:?}", wide);
                }
            }
        }
    });
}

#[test]
fn native_code_can_be_stopped_and_has_a_bounded_stack() {
    let memory = CodeMemory::new();
    for (pattern, abort) in [("(x+)+\\1y", Abort::Interrupted), ("(?:y?){4000000000}", Abort::StackExhausted)] {
        let expected = surmise_codegen::is_supported().then_some([Err(abort), Err(abort)]);
        assert_eq!(outcomes(pattern, Flags::empty(), &[b'x'; 60], &memory), expected);
    }
}
