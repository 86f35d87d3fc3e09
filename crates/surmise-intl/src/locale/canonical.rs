//! Replacing the aliases in a tag, and adding or removing its likely subtags.

use icu_locale::{LanguageIdentifier, Locale, LocaleCanonicalizer, LocaleExpander, langid};

use super::tag::{LanguageId, Tag};
use crate::data::supplemental;

/// Reserved for private use, so no rule is about it. It stands in for a language that is too long for ICU4X.
const NO_LANGUAGE: &str = "qaa";

impl LanguageId {
    /// `None` if the language is too long.
    pub fn to_icu(&self) -> Option<Locale> {
        Locale::try_from_str(&self.to_string()).ok()
    }

    fn transform(&mut self, change: &dyn Fn(&mut Locale)) {
        let long_language =
            (self.language.len() > 3).then(|| std::mem::replace(&mut self.language, NO_LANGUAGE.into()));
        if let Some(mut locale) = self.to_icu() {
            change(&mut locale);
            if let Some(changed) = LanguageId::parse(&locale.id.to_string()) {
                *self = changed;
            }
        }
        if let Some(language) = long_language {
            self.language = language;
        }
    }

    pub fn canonicalize(&mut self) {
        self.transform(&|locale| _ = LocaleCanonicalizer::new_extended().canonicalize(locale));
    }

    pub fn maximize(&mut self) {
        self.transform(&|locale| maximize(&mut locale.id));
    }

    pub fn minimize(&mut self) {
        self.transform(&|locale| {
            maximize(&mut locale.id);
            LocaleExpander::new_extended().minimize(&mut locale.id);
        });
    }
}

fn maximize(id: &mut LanguageIdentifier) {
    let expander = LocaleExpander::new_extended();
    expander.maximize(id);
    // ICU4X leaves `und` alone where nothing hints at a language. CLDR then assumes what it does of Latin letters.
    if id.language.is_unknown() {
        let mut likeliest = langid!("und-Latn");
        expander.maximize(&mut likeliest);
        (id.language, id.script, id.region) =
            (likeliest.language, id.script.or(likeliest.script), id.region.or(likeliest.region));
    }
}

/// The present name of a keyword's value. This also turns the names in CLDR's locales into those of tags.
pub fn canonical_value<'a>(key: &str, value: &'a str) -> &'a str {
    let key = if key == "rg" { "sd" } else { key };
    supplemental(&["aliases", key, value]).and_then(|alias| alias.text()).unwrap_or(value)
}

impl Tag {
    pub fn canonicalize(&mut self) {
        self.id.canonicalize();
        if let Some(original) = &mut self.transformed_from {
            original.canonicalize();
        }
        for (key, value) in self.keywords.iter_mut().chain(&mut self.transform_fields) {
            *value = canonical_value(key, value).to_owned();
        }
        for value in self.keywords.values_mut().filter(|value| *value == "true") {
            value.clear();
        }
    }

    pub fn parse_canonical(text: &str) -> Option<Tag> {
        let mut tag = Tag::parse(text)?;
        tag.canonicalize();
        Some(tag)
    }
}
