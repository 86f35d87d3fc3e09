//! Currencies.

use crate::data::{Data, Node, supplemental};
use crate::locale::is_alphabetic;
use crate::plural::Category;

/// Three capital letters. There need be no such currency.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Currency([u8; 3]);

/// How a locale writes one currency differently from the rest.
pub struct OwnFormat {
    pub pattern: &'static str,
    pub decimal: &'static str,
    pub group: &'static str,
}

impl Currency {
    pub fn parse(code: &str) -> Option<Currency> {
        let letters = code.as_bytes().first_chunk().filter(|_| is_alphabetic(code, 3))?;
        Some(Currency(letters.map(|letter| letter.to_ascii_uppercase())))
    }

    pub fn code(&self) -> &str {
        str::from_utf8(&self.0).expect("the code is ASCII")
    }

    pub fn fraction_digits(self) -> u16 {
        let row =
            [self.code(), "DEFAULT"].into_iter().find_map(|key| supplemental(&["currencies", "CurrencyMeta", key]));
        row.and_then(|row| row.at(0)?.number()).expect("there is a default")
    }

    /// The symbol, the name, and perhaps a format.
    fn entry(self, currencies: &Data) -> Option<Node> {
        currencies.get(&format!("Currencies/{}", self.code()))
    }

    pub fn symbol(self, currencies: &Data) -> Option<&'static str> {
        self.entry(currencies)?.at(0)?.text()
    }

    pub fn narrow_symbol(self, currencies: &Data) -> Option<&'static str> {
        currencies.text(&format!("Currencies%narrow/{}", self.code())).or_else(|| self.symbol(currencies))
    }

    pub fn name(self, currencies: &Data) -> Option<&'static str> {
        self.entry(currencies)?.at(1)?.text()
    }

    /// The name that follows an amount.
    pub fn counted_name(self, currencies: &Data, category: Category) -> Option<&'static str> {
        category
            .form_in(&currencies.layers(&format!("CurrencyPlurals/{}", self.code())))
            .or_else(|| self.name(currencies))
    }

    pub fn own_format(self, currencies: &Data) -> Option<OwnFormat> {
        let mut texts = self.entry(currencies)?.at(2)?.texts();
        Some(OwnFormat { pattern: texts.next()?, decimal: texts.next()?, group: texts.next()? })
    }
}
