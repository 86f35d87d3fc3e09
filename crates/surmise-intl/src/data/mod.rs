//! CLDR's tables, and inheritance between locales.
//!
//! A locale holds only what differs from its parent: `en-GB` inherits from `en-001`, `en` and `root` in turn. Where
//! `root` has an alias, such as from narrow names to short ones, the search starts again from the locale itself.

mod archive;

use smallvec::SmallVec;

use archive::Archive;
pub use archive::Node;

macro_rules! archives {
    ($($name:ident $file:literal)*) => {
        $(pub static $name: Archive = Archive::new(include_bytes!(concat!("../../data/", $file, ".bin")));)*
    };
}

archives! {
    LOCALES "locales" COLLATIONS "collations" CURRENCIES "currencies" LANGUAGES "languages" REGIONS "regions"
    UNITS "units" ZONES "zones" SUPPLEMENTAL "supplemental"
}

pub const ROOT: &str = "root";

/// Stands where a locale must not have its parent's value.
const NO_VALUE: &str = "∅∅∅";

/// A node of the tables that belong to no locale. The path starts with the name of a bundle.
pub fn supplemental(path: &[&str]) -> Option<Node> {
    let (bundle, keys) = path.split_first()?;
    keys.iter().try_fold(SUPPLEMENTAL.bundle(bundle)?, |node, key| node.get(key))
}

/// `name`, and then each tag that is left when one more subtag is taken off its end.
pub fn truncations(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| name.rsplit_once('-').map(|(rest, _)| rest))
}

/// One archive, as one locale sees it.
#[derive(Clone)]
pub struct Data {
    /// From the locale to the root.
    bundles: SmallVec<[Node; 5]>,
}

impl Data {
    pub fn new(archive: &'static Archive, locale: &str) -> Data {
        // Collations have a line of descent of their own: traditional Chinese inherits them from `zh`.
        let lineage = if std::ptr::eq(archive, &COLLATIONS) { archive } else { &LOCALES };
        let ancestors = std::iter::successors(Some(locale), |&name| {
            let stated = lineage.bundle(name).and_then(|bundle| bundle.get("parent")?.text());
            (name != ROOT).then(|| stated.or(truncations(name).nth(1)).unwrap_or(ROOT))
        });
        Data { bundles: ancestors.filter_map(|name| archive.bundle(name)).collect() }
    }

    /// Shows `visit` each node at `path`, the most specific first, until it gives an answer.
    pub fn search<T>(&self, path: &str, visit: &mut dyn FnMut(Node) -> Option<T>) -> Option<T> {
        'bundles: for &bundle in &self.bundles {
            let (mut node, mut walked) = (bundle, 0);
            for key in path.split('/') {
                let Some(child) = node.get(key) else { continue 'bundles };
                walked += key.len();
                if let Some(target) = child.alias() {
                    return self.search(&[target, &path[walked..]].concat(), visit);
                }
                (node, walked) = (child, walked + 1);
            }
            if let Some(answer) = visit(node) {
                return Some(answer);
            }
        }
        None
    }

    pub fn get(&self, path: &str) -> Option<Node> {
        self.search(path, &mut Some)
    }

    pub fn text(&self, path: &str) -> Option<&'static str> {
        self.get(path).and_then(value_of)
    }

    /// All the tables that together make the one at `path`, the most specific first.
    pub fn layers(&self, path: &str) -> Layers {
        let mut layers = Vec::new();
        self.search(path, &mut |node| {
            layers.push(node);
            None::<Node>
        });
        Layers(layers)
    }
}

fn value_of(node: Node) -> Option<&'static str> {
    node.text().filter(|text| *text != NO_VALUE)
}

/// A table with what it inherits.
pub struct Layers(Vec<Node>);

impl Layers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn text(&self, key: &str) -> Option<&'static str> {
        self.0.iter().find_map(|layer| layer.get(key)).and_then(value_of)
    }

    /// The table at `key` of each layer.
    pub fn child(&self, key: &str) -> Layers {
        Layers(self.0.iter().filter_map(|layer| layer.get(key)).collect())
    }

    /// Each key once, with its most specific value.
    pub fn entries(&self) -> Vec<(&'static str, Node)> {
        let mut entries = Vec::new();
        for (depth, layer) in self.0.iter().enumerate() {
            let is_hidden = |key: &str| self.0[..depth].iter().any(|nearer| nearer.get(key).is_some());
            entries.extend(layer.entries().filter(|(key, _)| !is_hidden(key)));
        }
        entries
    }
}

/// `template` with `{0}`, `{1}` and so on replaced. The arguments are not searched for more placeholders.
pub fn fill(template: &str, arguments: &[&str]) -> String {
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_once('}').unwrap_or(("", piece));
        let argument = number.parse().ok().and_then(|number: usize| arguments.get(number));
        filled.extend([argument.copied().unwrap_or_default(), rest]);
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_is_followed_from_the_locale_that_asks() {
        let german = Data::new(&LOCALES, "de-AT");
        let months = german.get("calendar/buddhist/monthNames/format/wide").unwrap();
        assert_eq!(months.texts().next(), Some("Jänner"));
    }

    #[test]
    fn a_stated_parent_replaces_truncation() {
        let name = |locale| Data::new(&REGIONS, locale).text("Countries/DE");
        assert_eq!([name("zh"), name("zh-TW"), name(ROOT)], [Some("德国"), Some("德國"), None]);
    }

    #[test]
    fn an_argument_stays_text() {
        assert_eq!(fill("{1} ({0})", &["{1}", "b"]), "b ({1})");
    }
}
