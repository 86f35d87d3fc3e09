//! The syntax of language tags: <https://unicode.org/reports/tr35/#Unicode_locale_identifier>
//!
//! ICU4X's parser takes no language of five to eight letters, and drops a `true` in the `-t-` extension.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Split;

/// The keys and values of an extension. A value may be empty.
pub type Keywords = BTreeMap<String, String>;

/// Each subtag is in its usual case.
#[derive(Clone, Default)]
pub struct LanguageId {
    pub language: String,
    pub script: Option<String>,
    pub region: Option<String>,
    pub variants: BTreeSet<String>,
}

#[derive(Clone, Default)]
pub struct Tag {
    pub id: LanguageId,
    attributes: BTreeSet<String>,
    /// Those of the `-u-` extension.
    pub keywords: Keywords,
    /// The `-t-` extension.
    pub transformed_from: Option<LanguageId>,
    pub transform_fields: Keywords,
    /// By their singletons.
    other_extensions: Keywords,
    private_use: Option<String>,
}

fn is_alphanumeric(subtag: &str, lengths: RangeInclusive<usize>) -> bool {
    lengths.contains(&subtag.len()) && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

pub fn is_alphabetic(subtag: &str, length: usize) -> bool {
    subtag.len() == length && subtag.bytes().all(|byte| byte.is_ascii_alphabetic())
}

pub fn is_language(subtag: &str) -> bool {
    matches!(subtag.len(), 2 | 3 | 5..=8) && is_alphabetic(subtag, subtag.len())
}

pub fn is_script(subtag: &str) -> bool {
    is_alphabetic(subtag, 4)
}

pub fn is_region(subtag: &str) -> bool {
    is_alphabetic(subtag, 2) || subtag.len() == 3 && subtag.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_variant(subtag: &str) -> bool {
    let shortest = if subtag.starts_with(|c: char| c.is_ascii_digit()) { 4 } else { 5 };
    is_alphanumeric(subtag, shortest..=8)
}

pub fn are_variants(subtags: &str) -> bool {
    let mut seen = BTreeSet::new();
    subtags.split('-').all(|subtag| is_variant(subtag) && seen.insert(subtag.to_ascii_lowercase()))
}

pub fn is_keyword_value(subtags: &str) -> bool {
    subtags.split('-').all(|subtag| is_alphanumeric(subtag, 3..=8))
}

pub fn title_case(script: &str) -> String {
    script[..1].to_ascii_uppercase() + &script[1..].to_ascii_lowercase()
}

/// Of a tag in lower case.
struct Subtags<'a>(Peekable<Split<'a, char>>);

impl<'a> Subtags<'a> {
    fn take(&mut self, accepts: impl Fn(&str) -> bool) -> Option<&'a str> {
        self.0.next_if(|subtag| accepts(subtag))
    }

    fn take_all(&mut self, lengths: RangeInclusive<usize>) -> Vec<&'a str> {
        std::iter::from_fn(|| self.take(|subtag| is_alphanumeric(subtag, lengths.clone()))).collect()
    }

    fn take_at_least_one(&mut self, lengths: RangeInclusive<usize>) -> Option<String> {
        Some(self.take_all(lengths).join("-")).filter(|joined| !joined.is_empty())
    }

    fn language_id(&mut self) -> Option<LanguageId> {
        let mut id = LanguageId {
            language: self.take(is_language)?.to_owned(),
            script: self.take(is_script).map(title_case),
            region: self.take(is_region).map(str::to_ascii_uppercase),
            variants: BTreeSet::new(),
        };
        while let Some(variant) = self.take(is_variant) {
            if !id.variants.insert(variant.to_owned()) {
                return None;
            }
        }
        Some(id)
    }

    fn unicode_extension(&mut self, tag: &mut Tag) -> Option<()> {
        tag.attributes = self.take_all(3..=8).into_iter().map(str::to_owned).collect();
        while let Some(key) = self.take(|key| matches!(key.as_bytes(), [b'0'..=b'9' | b'a'..=b'z', b'a'..=b'z'])) {
            let value = self.take_all(3..=8).join("-");
            tag.keywords.entry(key.to_owned()).or_insert(value);
        }
        (!tag.attributes.is_empty() || !tag.keywords.is_empty()).then_some(())
    }

    fn transform_extension(&mut self, tag: &mut Tag) -> Option<()> {
        if is_language(self.0.peek()?) {
            tag.transformed_from = Some(self.language_id()?);
        }
        while let Some(key) = self.take(|key| matches!(key.as_bytes(), [b'a'..=b'z', b'0'..=b'9'])) {
            let value = self.take_at_least_one(3..=8)?;
            tag.transform_fields.entry(key.to_owned()).or_insert(value);
        }
        (tag.transformed_from.is_some() || !tag.transform_fields.is_empty()).then_some(())
    }
}

impl LanguageId {
    pub fn parse(text: &str) -> Option<LanguageId> {
        let text = text.to_ascii_lowercase();
        let mut subtags = Subtags(text.split('-').peekable());
        subtags.language_id().filter(|_| subtags.0.next().is_none())
    }
}

impl Tag {
    pub fn parse(text: &str) -> Option<Tag> {
        let text = text.to_ascii_lowercase();
        let mut subtags = Subtags(text.split('-').peekable());
        let mut tag = Tag { id: subtags.language_id()?, ..Tag::default() };
        let mut singletons = Vec::new();
        while let Some(singleton) = subtags.0.next() {
            if !is_alphanumeric(singleton, 1..=1) || singletons.contains(&singleton) {
                return None;
            }
            singletons.push(singleton);
            match singleton {
                "u" => subtags.unicode_extension(&mut tag)?,
                "t" => subtags.transform_extension(&mut tag)?,
                "x" => tag.private_use = Some(subtags.take_at_least_one(1..=8)?),
                _ => _ = tag.other_extensions.insert(singleton.to_owned(), subtags.take_at_least_one(2..=8)?),
            }
        }
        Some(tag)
    }
}

impl fmt::Display for LanguageId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.language)?;
        self.script.iter().chain(&self.region).chain(&self.variants).try_for_each(|subtag| write!(f, "-{subtag}"))
    }
}

/// `first`, and then each key and its value, with hyphens between.
pub fn join_keywords<'a>(first: impl IntoIterator<Item = &'a String>, keywords: &'a Keywords) -> String {
    let subtags = first.into_iter().chain(keywords.iter().flat_map(|(key, value)| [key, value]));
    subtags.map(String::as_str).filter(|subtag| !subtag.is_empty()).collect::<Vec<_>>().join("-")
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let original = self.transformed_from.as_ref().map(|id| id.to_string().to_ascii_lowercase());
        let mut extensions = self.other_extensions.clone();
        extensions.insert("t".to_owned(), join_keywords(&original, &self.transform_fields));
        extensions.insert("u".to_owned(), join_keywords(&self.attributes, &self.keywords));
        write!(f, "{}", self.id)?;
        for (singleton, subtags) in extensions.iter().filter(|(_, subtags)| !subtags.is_empty()) {
            write!(f, "-{singleton}-{subtags}")?;
        }
        self.private_use.iter().try_for_each(|subtags| write!(f, "-x-{subtags}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_is_written_in_order_and_in_the_usual_case() {
        let tag = Tag::parse("SR-latn-rs-U-nu-arab-kn-CA-roc-ca-iso8601-t-EN-us-m0-true-a-bc-X-u-1").unwrap();
        assert_eq!(tag.to_string(), "sr-Latn-RS-a-bc-t-en-us-m0-true-u-ca-roc-kn-nu-arab-x-u-1");
    }

    #[test]
    fn malformed_tags_are_refused() {
        for text in ["", "en-", "en_US", "root", "en-u", "en-t-m0", "de-1996-1996", "en-a-bc-a-de", "x-private", "ën"]
        {
            assert!(Tag::parse(text).is_none(), "{text}");
        }
    }
}
