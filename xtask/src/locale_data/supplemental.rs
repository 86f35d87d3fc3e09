//! The tables that belong to no one locale.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::icu::Package;
use super::select::keep;
use super::{Node, Table};

pub fn bundles(package: &Package) -> Result<Table> {
    let part =
        |name: &str, paths: &[&str]| keep(&package.read(name)?, paths).with_context(|| format!("{name} is empty"));
    let bundles = [
        ("aliases", keyword_aliases(package)?),
        ("currencies", part("curr/supplementalData", &["CurrencyMeta"])?),
        ("day-periods", part("dayPeriods", &["locales|rules"])?),
        ("metazones", part("metaZones", &["mapTimezones|metazoneInfo|primaryZones"])?),
        ("numbering-systems", digits(package)?),
        ("numerals", numerals(package)?),
        ("plural-ranges", package.read("pluralRanges")?),
        ("plurals", without_samples(&package.read("plurals")?)),
        ("regions", part("supplementalData", &["calendarPreferenceData|timeData|weekData"])?),
        ("zone-aliases", package.read("timezoneTypes")?.require("typeAlias/timezone")?.clone()),
        ("zones", zones(package)?),
    ];
    Ok(bundles.into_iter().map(|(name, node)| (name.to_owned(), node)).collect())
}

/// By the key of a tag's keyword: each old or long name of a value, and its present name.
fn keyword_aliases(package: &Package) -> Result<Node> {
    let (keywords, zones) = (package.read("keyTypeData")?, package.read("timezoneTypes")?);
    let mut aliases: BTreeMap<&str, Table> = BTreeMap::new();
    let mut add = |key, old: &str, present: &str| {
        // Most names of time zones cannot be part of a tag.
        if !present.is_empty() && !old.contains([':', '+']) && !old.eq_ignore_ascii_case(present) {
            aliases.entry(key).or_default().insert(old.to_ascii_lowercase(), Node::Text(present.to_owned()));
        }
    };
    for (long_key, key) in keywords.require("keyMap")?.entries() {
        let key = if key.text().is_empty() { long_key } else { key.text() };
        let source = if key == "tz" { &zones } else { &keywords };
        let table = |path: String| source.get(&path).into_iter().flat_map(Node::entries);
        for (old, present) in table(format!("typeMap/{long_key}")).chain(table(format!("bcpTypeAlias/{key}"))) {
            add(key, old, present.text());
        }
        for (older, old) in table(format!("typeAlias/{long_key}")) {
            let present = source.get(&format!("typeMap/{long_key}/{}", old.text().replace('/', ":")));
            add(key, older, present.map_or("", Node::text));
        }
    }
    for (old, alias) in package.read("metadata")?.require("alias/subdivision")?.entries() {
        let first = alias.require("replacement")?.text().split(' ').next().unwrap_or_default();
        // One that has become a region of its own is the whole of that.
        add("sd", old, &if first.len() == 2 { first.to_ascii_lowercase() + "zzzz" } else { first.to_owned() });
    }
    Ok(Node::Table(aliases.into_iter().map(|(key, table)| (key.to_owned(), Node::Table(table))).collect()))
}

/// The ten digits of each numbering system that has any.
fn digits(package: &Package) -> Result<Node> {
    let mut digits = Table::new();
    for (name, system) in package.read("numberingSystems")?.require("numberingSystems")?.entries() {
        if system.require("algorithmic")?.text() == "0" {
            digits.insert(name.clone(), system.require("desc")?.clone());
        }
    }
    Ok(Node::Table(digits))
}

fn without_samples(node: &Node) -> Node {
    match node {
        Node::Text(rule) => Node::Text(rule.split('@').next().unwrap_or_default().trim().to_owned()),
        _ => Node::Table(node.entries().map(|(key, child)| (key.clone(), without_samples(child))).collect()),
    }
}

/// The rules for the numerals that date patterns ask for: by set, each rule's first number and its text.
/// The table `systems` has the set with which each numbering system starts.
fn numerals(package: &Package) -> Result<Node> {
    let sources = [
        ("root", "NumberingSystemRules", "hebrew hebrew-0-99 hebrew-item hebrew-thousands roman-lower"),
        ("zh", "SpelloutRules", "spellout-numbering-days numbering-days spellout-numbering"),
        ("ja", "SpelloutRules", "spellout-numbering-year-latn"),
    ];
    let (all_systems, mut systems) = (package.read("numberingSystems")?, Table::new());
    for name in ["hanidays", "hebr", "jpanyear", "romanlow"] {
        let path = all_systems.require(&format!("numberingSystems/{name}/desc"))?.text();
        systems.insert(name.to_owned(), Node::Text(path.rsplit('%').next().unwrap_or_default().to_owned()));
    }
    let mut sets = Table::from([("systems".to_owned(), Node::Table(systems))]);
    for (locale, group, names) in sources {
        let bundle = package.read(&format!("rbnf/{locale}"))?;
        let lines = bundle.require("RBNFRules")?.require(group)?.items();
        for name in names.split(' ') {
            let set = lines.iter().map(Node::text).skip_while(|line| line.trim_matches(['%', ':']) != name).skip(1);
            let rules = set.take_while(|line| !line.starts_with('%')).filter_map(|line| line.split_once(": "));
            let whole_numbers = rules.filter(|(first, _)| first.parse::<u32>().is_ok());
            let pairs = whole_numbers.map(|(first, text)| pair(first, text.trim_end_matches(';')));
            sets.insert(name.to_owned(), Node::List(pairs.collect()));
        }
    }
    Ok(Node::Table(sets))
}

fn pair(first: impl ToString, second: impl ToString) -> Node {
    Node::List(vec![Node::Text(first.to_string()), Node::Text(second.to_string())])
}

/// Each zone's region, and the history of its standard offset. Any other offset is summer time.
fn zones(package: &Package) -> Result<Node> {
    let (info, ids) = (package.read("zoneinfo64")?, package.read("timezoneTypes")?);
    let (rules, regions) = (info.require("Zones")?.items(), info.require("Regions")?.items());
    let mut zones = Table::new();
    for (index, name) in info.require("Names")?.items().iter().enumerate() {
        let key = name.text().replace('/', ":");
        if ids.require("typeMap/timezone")?.get(&key).is_none() {
            continue;
        }
        let link = rules[index].text().parse::<usize>();
        let offsets = standard_offsets(&rules[link.unwrap_or(index)])?;
        let zone = [("region".to_owned(), regions[index].clone()), ("offsets".to_owned(), offsets)];
        zones.insert(key, Node::Table(zone.into()));
    }
    Ok(Node::Table(zones))
}

/// Pairs of an instant and the standard offset from then on, both in seconds.
fn standard_offsets(zone: &Node) -> Result<Node> {
    let numbers = |key: &str| -> Vec<i64> {
        zone.get(key).map_or(&[][..], Node::items).iter().filter_map(|item| item.text().parse().ok()).collect()
    };
    let wide =
        |key: &str| -> Vec<i64> { numbers(key).chunks(2).map(|half| half[0] << 32 | half[1] & 0xFFFF_FFFF).collect() };
    let instants = [wide("transPre32"), numbers("trans"), wide("transPost32")].concat();
    let types = if let Some(Node::Bytes(types)) = zone.get("typeMap") { types.as_slice() } else { &[] };
    // A standard offset and a summer shift for each type.
    let offsets = numbers("typeOffsets");
    let mut history = vec![(i64::MIN, *offsets.first().context("a zone has no offset")?)];
    history.extend(instants.iter().zip(types).map(|(&instant, &kind)| (instant, offsets[2 * usize::from(kind)])));
    history.dedup_by_key(|(_, offset)| *offset);
    Ok(Node::List(history.into_iter().map(|(instant, offset)| pair(instant, offset)).collect()))
}
