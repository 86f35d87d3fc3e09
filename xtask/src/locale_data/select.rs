//! Which parts of each locale `Intl` needs.

use anyhow::Result;

use super::icu::Package;
use super::{Node, Table};

/// ECMA-402's sanctioned units, and those quotients of them that have names of their own.
const UNITS: &str = "acre bit byte celsius centimeter day degree fahrenheit fluid-ounce foot gallon gigabit gigabyte gram \
    hectare hour inch kilobit kilobyte kilogram kilometer liter megabit megabyte meter microsecond mile mile-scandinavian \
    milliliter millimeter millisecond minute month nanosecond ounce percent petabyte pound second stone terabit terabyte \
    week yard year kilometer-per-hour liter-per-kilometer meter-per-second mile-per-gallon mile-per-hour";

/// One folder of ICU's data, which becomes one archive.
pub struct Tree {
    pub name: &'static str,
    folder: &'static str,
    /// Patterns for [`keep`].
    paths: &'static [&'static str],
    reshape: fn(&mut Table),
}

pub const TREES: &[Tree] = &[
    Tree {
        name: "locales",
        folder: "",
        paths: &[
            "NumberElements/default|minimumGroupingDigits",
            "NumberElements/*/symbols",
            "NumberElements/*/miscPatterns/range",
            "NumberElements/*/patterns|patternsLong|patternsShort/accountingFormat|currencyFormat|decimalFormat|percentFormat",
            "calendar/*/AmPmMarkers|AmPmMarkersAbbr|AmPmMarkersNarrow|DateTimePatterns|DateTimePatterns%atTime",
            "calendar/*/appendItems|availableFormats|intervalFormats|monthNames|monthPatterns",
            "calendar/*/cyclicNameSets/years",
            "calendar/*/dayNames/*/abbreviated|narrow|wide",
            "calendar/*/dayPeriod/format",
            "calendar/*/eras/abbreviated|narrow|wide",
            "fields/*/dn",
            "fields/year*|quarter*|month*|week*|day*|hour*|minute*|second*/relative|relativeTime",
            "listPattern",
        ],
        reshape: tidy_calendars,
    },
    Tree {
        name: "currencies",
        folder: "curr/",
        paths: &["Currencies|Currencies%narrow|CurrencyPlurals|CurrencyUnitPatterns|currencySpacing"],
        reshape: |_| {},
    },
    Tree {
        name: "units",
        folder: "unit/",
        paths: &["units*/*/*/zero|one|two|few|many|other|per", "units*/compound/per"],
        reshape: flatten_units,
    },
    Tree { name: "zones", folder: "zone/", paths: &["zoneStrings"], reshape: |_| {} },
    Tree {
        name: "languages",
        folder: "lang/",
        paths: &[
            "Languages|Languages%short|Scripts|Scripts%short|Variants|localeDisplayPattern",
            "Types|Types%short/calendar",
        ],
        reshape: |_| {},
    },
    Tree { name: "regions", folder: "region/", paths: &["Countries|Countries%short"], reshape: |_| {} },
    Tree {
        name: "collations",
        folder: "coll/",
        // ICU4X has the rules. The version only marks that a collation exists.
        paths: &["collations/*/Version"],
        reshape: keep_named_collations,
    },
];

impl Tree {
    /// The other trees inherit as the main one does.
    fn has_lineage(&self) -> bool {
        matches!(self.folder, "" | "coll/")
    }

    /// By language tag.
    pub fn bundles(&self, package: &Package) -> Result<Table> {
        let index = package.read("res_index")?;
        let listed = index.require("InstalledLocales")?.entries().chain(index.require("AliasLocales")?.entries());
        let mut bundles = Table::new();
        for name in listed.map(|(name, _)| name.as_str()).chain(["root"]) {
            let file = format!("{}{name}", self.folder);
            // These two have variants that are not BCP 47.
            if matches!(name, "en_US_POSIX" | "no_NO_NY") || !package.has(&file) {
                continue;
            }
            let whole = package.read(&file)?;
            let mut bundle = if let Some(Node::Table(kept)) = keep(&whole, self.paths) { kept } else { Table::new() };
            (self.reshape)(&mut bundle);
            if let Some(parent) = whole.get("%%ALIAS").or(whole.get("%%Parent")).filter(|_| self.has_lineage()) {
                bundle.insert("parent".to_owned(), Node::Text(parent.text().replace('_', "-")));
            }
            // The main tree also says which locales there are.
            if !bundle.is_empty() || self.folder.is_empty() {
                bundles.insert(name.replace('_', "-"), Node::Table(bundle));
            }
        }
        Ok(bundles)
    }
}

/// The parts of `node` that one of `paths` leads to. A step of a path lists keys with `|`, and a final `*` is a wildcard.
pub fn keep(node: &Node, paths: &[&str]) -> Option<Node> {
    if paths.is_empty() {
        return None;
    }
    if paths.contains(&"") || matches!(node, Node::Alias(_)) {
        return Some(node.clone());
    }
    let mut kept = Table::new();
    for (key, child) in node.entries() {
        let matches = |choice: &str| choice.strip_suffix('*').map_or(choice == key, |prefix| key.starts_with(prefix));
        let steps = paths.iter().map(|path| path.split_once('/').unwrap_or((path, "")));
        let rests: Vec<&str> = steps.filter(|(step, _)| step.split('|').any(matches)).map(|(_, rest)| rest).collect();
        kept.extend(keep(child, &rests).map(|child| (key.clone(), child)));
    }
    (!kept.is_empty()).then_some(Node::Table(kept))
}

fn tidy_calendars(bundle: &mut Table) {
    if let Some(calendars) = bundle.get_mut("calendar") {
        drop_unused_formats(calendars);
        widen_spaces(calendars);
    }
}

/// ECMA-402 has no quarters or weeks, and counts the years before Meiji in the Gregorian eras.
fn drop_unused_formats(calendars: &mut Node) {
    const MEIJI: u32 = 232;
    for (name, calendar) in calendars.entries_mut() {
        for (key, child) in calendar.entries_mut() {
            if key == "availableFormats" {
                child.retain(|skeleton| !skeleton.contains(['Q', 'q', 'W', 'w']));
            } else if key == "eras" && name == "japanese" {
                for (_, eras) in child.entries_mut() {
                    eras.retain(|number| number.parse().is_ok_and(|number: u32| number >= MEIJI));
                }
            }
        }
    }
}

/// CLDR has a narrow no-break space in "3:07 PM". Too many programs parse such text for engines to follow it.
fn widen_spaces(node: &mut Node) {
    match node {
        Node::Text(text) => *text = text.replace('\u{202F}', " "),
        Node::List(items) => items.iter_mut().for_each(widen_spaces),
        _ => node.entries_mut().for_each(|(_, child)| widen_spaces(child)),
    }
}

/// The others are chosen by default or by usage, or are parts of these.
fn keep_named_collations(bundle: &mut Table) {
    for collations in bundle.values_mut() {
        collations.retain(|name| !["standard", "search", "private"].iter().any(|prefix| name.starts_with(prefix)));
    }
}

/// Takes the units out of their categories, which ECMA-402 does not name.
fn flatten_units(bundle: &mut Table) {
    for width in bundle.values_mut().filter(|width| matches!(width, Node::Table(_))) {
        let units = width.entries().flat_map(|(_, category)| category.entries());
        let wanted = units.filter(|(name, _)| *name == "per" || UNITS.split(' ').any(|unit| unit == *name));
        *width = Node::Table(wanted.map(|(name, unit)| (name.clone(), unit.clone())).collect());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table<const N: usize>(entries: [(&str, Node); N]) -> Node {
        Node::Table(entries.into_iter().map(|(key, node)| (key.to_owned(), node)).collect())
    }

    #[test]
    fn paths_keep_their_subtrees_and_the_aliases_on_the_way() {
        let (text, alias) = (|| Node::Text("x".to_owned()), || Node::Alias("day".to_owned()));
        let day = table([("dn", text()), ("other", text())]);
        let whole = table([("day", day), ("day-short", alias()), ("era", table([("dn", text())]))]);
        let kept = table([("day", table([("dn", text())])), ("day-short", alias())]);
        assert_eq!(keep(&whole, &["day*|week/dn"]), Some(kept));
        assert_eq!(keep(&whole, &["era/other"]), None);
    }
}
