//! Language tags: their syntax, their canonical form, matching them to data, and `Intl.Locale`.

mod canonical;
mod class;
mod negotiate;
pub mod preferences;
mod tag;

pub use canonical::canonical_value;
pub use class::LOCALE;
pub use negotiate::{
    Match, Resolver, first_language, follow_system_locale, get_canonical_locales, language_of, negotiate,
    set_default_locale, supported_locales_of,
};
pub use tag::{LanguageId, is_alphabetic, is_keyword_value, is_region, is_script, title_case};
