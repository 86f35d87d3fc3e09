//! Finding where segments end, a window of text at a time.
//!
//! ICU4X's iterators borrow the text and cannot be interrupted, so none is kept between calls. Each window starts at a
//! known boundary. What is found near a window's cut end may depend on the text after it, and is found again later.

use icu_locale::LanguageIdentifier;
use icu_segmenter::options::{SentenceBreakOptions, WordBreakOptions};
use icu_segmenter::{GraphemeClusterSegmenter, SentenceSegmenter, WordSegmenter};
use surmise_vm::{Chars, Context, JsResult};

const FIRST_WINDOW: usize = 1 << 10;
const MAX_WINDOW: usize = 1 << 16;
/// No word of a dictionary is longer.
const MARGIN: usize = 64;

choices! {
    pub enum Granularity { Grapheme = "grapheme", Word = "word", Sentence = "sentence" }
}

pub enum Rules {
    Grapheme,
    Word(Box<WordSegmenter>),
    Sentence(Box<SentenceSegmenter>),
}

#[derive(Clone, Copy)]
pub struct Boundary {
    pub end: u32,
    /// Of the segment before.
    pub is_word_like: bool,
}

impl Rules {
    pub fn new(granularity: Granularity, language: &LanguageIdentifier) -> Result<Rules, icu_provider::DataError> {
        Ok(match granularity {
            Granularity::Grapheme => Rules::Grapheme,
            Granularity::Word => {
                let mut options = WordBreakOptions::default();
                options.content_locale = Some(language);
                Rules::Word(Box::new(WordSegmenter::try_new_dictionary(options)?))
            }
            Granularity::Sentence => {
                let mut options = SentenceBreakOptions::default();
                options.content_locale = Some(language);
                Rules::Sentence(Box::new(SentenceSegmenter::try_new(options)?))
            }
        })
    }

    /// The end of each segment of `text[start..end]`.
    fn scan(&self, text: Chars, start: usize, end: usize) -> Vec<Boundary> {
        let window = text.slice(start..end).to_utf16();
        let boundary = |(end, is_word_like): (usize, bool)| Boundary { end: (start + end) as u32, is_word_like };
        let plain = |end| boundary((end, false));
        // The first break is always the start.
        match self {
            Rules::Grapheme => GraphemeClusterSegmenter::new().segment_utf16(&window).skip(1).map(plain).collect(),
            Rules::Sentence(rules) => rules.as_borrowed().segment_utf16(&window).skip(1).map(plain).collect(),
            Rules::Word(rules) => {
                let breaks = rules.as_borrowed().segment_utf16(&window).iter_with_word_type().skip(1);
                breaks.map(|(end, kind)| boundary((end, kind.is_word_like()))).collect()
            }
        }
    }

    /// The next boundaries after `start`, which is one itself and lies before the text's end. There is at least one.
    pub fn boundaries_after(&self, cx: &Context, text: Chars, mut start: usize) -> JsResult<Vec<Boundary>> {
        let mut length = FIRST_WINDOW;
        loop {
            cx.poll()?;
            let end = text.len().min(start + length);
            let mut found = self.scan(text, start, end);
            if end == text.len() {
                return Ok(found);
            }
            // The last is only the cut. The one before may have been made for want of a letter further on.
            let doubtful = if length < MAX_WINDOW { 2 } else { 1 };
            found.truncate(found.len().saturating_sub(doubtful));
            found.retain(|boundary| boundary.end as usize + MARGIN <= end);
            if !found.is_empty() {
                return Ok(found);
            }
            if length < MAX_WINDOW {
                length *= 4;
            } else {
                start = resume_inside_segment(text, start + length / 2, end - MARGIN);
            }
        }
    }
}

/// A place in this range from which the rules can go on as if the segment began there: a letter, if there is one.
fn resume_inside_segment(text: Chars, from: usize, to: usize) -> usize {
    let character = |index| char::from_u32(text.code_point_at(index));
    let letter = (from..to).find(|&index| character(index).is_some_and(|c| c.is_lowercase() || c.is_uppercase()));
    letter.or((from..to).find(|&index| character(index).is_some())).unwrap_or(from)
}
