//! A short cut for most comparisons: two texts usually differ in a plain letter, and then nothing else matters.
//!
//! The weight of a letter is the first level of its own sort key, which leaves out accents and case. It holds inside a
//! text too, unless the letter can join the next into one, as the `c` of Czech `ch` does. Wherever the short cut meets such
//! a letter, or anything else that is not plain, it gives up and ICU4X decides.

use std::cell::Cell;
use std::cmp::Ordering;

use icu_collator::preferences::CollationNumericOrdering;
use icu_collator::provider::{Baked, CollationData, CollationTailoringV1};
use icu_collator::{CollatorBorrowed, CollatorPreferences};
use icu_normalizer::DecomposingNormalizerBorrowed;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};
use icu_provider::prelude::{DataIdentifierBorrowed, DataMarker, DataMarkerAttributes, DataProvider, DataRequest};
use surmise_vm::Chars;

/// The Latin, Greek and Cyrillic letters lie below this.
const LIMIT: usize = 0x530;
/// Combining marks lie above this.
const FIRST_MARK: u16 = 0x300;
/// In a sort key, it ends the first level.
const LEVEL_SEPARATOR: u8 = 1;

/// Up to seven bytes of a sort key, from the top, and in the lowest byte how many they are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Weight(u64);

impl Weight {
    const UNKNOWN: Weight = Weight(0);
    const NOT_PLAIN: Weight = Weight(1);

    fn new(key: &[u8]) -> Weight {
        let mut bytes = [0; 8];
        if !(1..bytes.len()).contains(&key.len()) {
            return Weight::NOT_PLAIN;
        }
        bytes[..key.len()].copy_from_slice(key);
        Weight(u64::from_be_bytes(bytes) | key.len() as u64)
    }

    /// Whether one starts with the other, as `æ` does with `a` where it counts as two letters.
    fn overlaps(self, other: Weight) -> bool {
        let shared_bytes = (self.0 ^ other.0).leading_zeros() / 8;
        shared_bytes >= u32::from((self.0 as u8).min(other.0 as u8))
    }
}

/// Whether the weight of `c` depends on a letter before or after it. ICU4X has no function for this, so it is read from
/// the entry of its table, whose format is ICU's `CE32`.
fn depends_on_neighbour(table: &CollationData, c: char) -> bool {
    const PREFIX: u8 = 0xC8;
    const CONTRACTION: u8 = 0xC9;
    const CONTRACTS_WITH_LETTER: u32 = 0x800;
    let entry = table.trie.get(c);
    entry as u8 == PREFIX || entry as u8 == CONTRACTION && entry & CONTRACTS_WITH_LETTER != 0
}

pub struct Letters {
    /// By code unit. Each is found when it is first needed.
    weights: Box<[Cell<Weight>; LIMIT]>,
    /// The root's, and those that may change it.
    tables: Vec<&'static CollationData<'static>>,
}

impl Letters {
    pub const BYTES: usize = LIMIT * size_of::<Weight>();

    pub fn new(preferences: CollatorPreferences) -> Letters {
        let locale = CollationTailoringV1::INFO.make_locale(preferences.locale_preferences);
        let tailoring = |name: &str| {
            let attributes = DataMarkerAttributes::try_from_str(name).ok()?;
            let id = DataIdentifierBorrowed::for_marker_attributes_and_locale(attributes, &locale);
            let mut request = DataRequest { id, ..DataRequest::default() };
            // Most locales have no tailoring. In a debug build, ICU4X would say so on stderr.
            request.metadata.silent = true;
            let response = DataProvider::<CollationTailoringV1>::load(&Baked, request);
            response.ok()?.payload.get_static()
        };
        let names = preferences.collation_type.iter().map(|name| name.as_str()).chain([""]);
        let tables = names.filter_map(tailoring).chain([Baked::SINGLETON_COLLATION_ROOT_V1]).collect();
        Letters { weights: Box::new([const { Cell::new(Weight::UNKNOWN) }; LIMIT]), tables }
    }

    #[inline(always)]
    fn weight(&self, rules: &CollatorBorrowed, unit: u16) -> Option<Weight> {
        let known = self.weights.get(usize::from(unit))?;
        if known.get() == Weight::UNKNOWN {
            known.set(self.find_weight(rules, unit));
        }
        Some(known.get()).filter(|&weight| weight != Weight::NOT_PLAIN)
    }

    #[inline(always)]
    fn is_known_as_plain(&self, unit: u16) -> bool {
        self.weights.get(usize::from(unit)).is_some_and(|known| known.get() > Weight::NOT_PLAIN)
    }

    #[cold]
    fn find_weight(&self, rules: &CollatorBorrowed, unit: u16) -> Weight {
        let Some(c) = char::from_u32(unit.into()) else { return Weight::NOT_PLAIN };
        let category = CodePointMapData::<GeneralCategory>::new().get(c);
        let is_number = category == GeneralCategory::DecimalNumber
            && rules.resolved_options().numeric == CollationNumericOrdering::True;
        // The tables have a letter with an accent as the two apart.
        let mut parts = DecomposingNormalizerBorrowed::new_nfd().normalize_iter(std::iter::once(c));
        let has_context = parts.any(|part| self.tables.iter().any(|table| depends_on_neighbour(table, part)));
        if is_number || has_context || GeneralCategoryGroup::Mark.contains(category) {
            return Weight::NOT_PLAIN;
        }
        let mut key = Vec::new();
        let Ok(()) = rules.write_sort_key_utf16_to(&[unit], &mut key);
        Weight::new(key.split(|&byte| byte == LEVEL_SEPARATOR).next().unwrap_or_default())
    }

    /// `None` if the plain letters do not decide.
    #[inline]
    pub fn compare(&self, rules: &CollatorBorrowed, left: Chars, right: Chars) -> Option<Ordering> {
        match (left, right) {
            (Chars::Latin1(left), Chars::Latin1(right)) => self.compare_units(rules, left, right),
            (Chars::Latin1(left), Chars::Wide(right)) => self.compare_units(rules, left, right),
            (Chars::Wide(left), Chars::Latin1(right)) => self.compare_units(rules, left, right),
            (Chars::Wide(left), Chars::Wide(right)) => self.compare_units(rules, left, right),
        }
    }

    fn compare_units<A: Copy + Into<u16>, B: Copy + Into<u16>>(
        &self,
        rules: &CollatorBorrowed,
        left: &[A],
        right: &[B],
    ) -> Option<Ordering> {
        let units_at =
            |index: usize| [left.get(index).map(|&unit| unit.into()), right.get(index).map(|&unit| unit.into())];
        for (index, (&a, &b)) in left.iter().zip(right).enumerate() {
            if a.into() == b.into() && self.is_known_as_plain(a.into()) {
                continue;
            }
            let (a, b) = (self.weight(rules, a.into())?, self.weight(rules, b.into())?);
            if a != b {
                // A mark after a letter can make it another, as a ring does to a Swedish `a`.
                let is_no_mark =
                    |unit: Option<u16>| unit.is_none_or(|unit| unit < FIRST_MARK || self.weight(rules, unit).is_some());
                let [after_a, after_b] = units_at(index + 1);
                return (!a.overlaps(b) && is_no_mark(after_a) && is_no_mark(after_b)).then(|| a.cmp(&b));
            }
        }
        // One text is the start of the other, which is greater if what follows counts as a letter.
        let [rest_of_left, rest_of_right] = units_at(left.len().min(right.len()));
        self.weight(rules, rest_of_left.or(rest_of_right)?).map(|_| left.len().cmp(&right.len()))
    }
}

#[cfg(test)]
mod tests {
    use icu_collator::options::{AlternateHandling, CollatorOptions};
    use icu_locale::Locale;

    use super::*;
    use crate::collator::collations_of;
    use crate::data::COLLATIONS;

    /// Letters that join, expand or vanish in some language, and plain ones between which they then fall.
    const PIECES: &str = "a aa A å ä æ ae b c ch cs ccs d dz dzs dž dd e é f ff g gb h i ı İ j k l ll l· lj n ng ny ñ o ö \
        oe ø p r s sh ss ß t th u ü v w y z zs ž þ ŉ ĳ 1 02 10 - ' \u{AD} \u{301} \u{308} \u{30A} \u{306} и й е ё ѿ я α ά ς 中";

    /// Each pair of texts has the same start, so that the comparison reaches what differs.
    #[test]
    fn the_short_cut_and_sort_keys_agree_with_a_full_comparison() {
        let pieces: Vec<Vec<u16>> = PIECES.split(' ').map(|piece| piece.encode_utf16().collect()).collect();
        let mut seed = 1u64;
        let mut text = |count: usize| -> Vec<u16> {
            let mut next = || {
                seed = seed * 48_271 % 2_147_483_647;
                pieces[seed as usize % pieces.len()].clone()
            };
            (0..count).flat_map(|_| next()).collect()
        };
        let (mut decided, mut compared) = (0, 0);
        for (number, name) in COLLATIONS.names().chain(["en"]).enumerate() {
            let named =
                collations_of(name).into_iter().filter(|order| name == "en" || !matches!(*order, "emoji" | "eor"));
            for tag in named.map(|order| format!("{name}-u-co-{order}")).chain([name.to_owned()]) {
                let mut preferences = CollatorPreferences::from(Locale::try_from_str(&tag).unwrap_or(Locale::UNKNOWN));
                let mut options = CollatorOptions::default();
                preferences.numeric_ordering = (number % 2 == 0).then_some(CollationNumericOrdering::True);
                options.alternate_handling = (number % 3 == 0).then_some(AlternateHandling::Shifted);
                let (rules, letters) =
                    (CollatorBorrowed::try_new(preferences, options).unwrap(), Letters::new(preferences));
                for round in 0..3000 {
                    let start = text(round % 2);
                    let [left, right] = [round % 3, 2].map(|count| [start.clone(), text(count)].concat());
                    let [left_key, right_key] = [&left, &right].map(|units| {
                        let mut key = Vec::new();
                        let Ok(()) = rules.write_sort_key_utf16_to(units, &mut key);
                        key
                    });
                    let full = rules.compare_utf16(&left, &right);
                    let quick = letters.compare(&rules, Chars::Wide(&left), Chars::Wide(&right));
                    let agree = quick.is_none_or(|quick| quick == full) && left_key.cmp(&right_key) == full;
                    assert!(agree, "{tag}: {left:x?} {right:x?} {full:?} {quick:?}");
                    (decided, compared) = (decided + usize::from(quick.is_some()), compared + 1);
                }
            }
        }
        assert!(decided * 2 > compared, "the short cut decides only {decided} of {compared}");
    }
}
