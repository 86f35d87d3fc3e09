//! The file format of the tables, which `cargo xtask locale-data` writes.
//!
//! An archive holds named *bundles*, most of them one locale each. Each is deflated by itself, and unpacked when the
//! process first needs it. From then on it is constant, and all runtimes share it as they share the binary's own pages.
//!
//! ```text
//! archive     u32 size of the directory | directory | bundle | bundle | ...
//! directory   every key of every table, sorted, with tabs between; then a line "name TAB size" for each bundle
//! bundle      one node
//! node        text 00  |  01 path 00  |  02 node* 04  |  03 (key node)* 04      text, alias, list and table
//! key         one character: a space, plus how far this key lies after the table's last one in the directory
//! ```

use std::sync::OnceLock;

const ALIAS: u8 = 1;
const LIST: u8 = 2;
const TABLE: u8 = 3;
const END: u8 = 4;

pub struct Archive {
    bytes: &'static [u8],
    directory: OnceLock<Directory>,
}

struct Directory {
    keys: Vec<&'static str>,
    /// By name.
    slots: Vec<Slot>,
}

struct Slot {
    name: &'static str,
    packed: &'static [u8],
    bundle: OnceLock<Bundle>,
}

struct Bundle {
    keys: &'static [&'static str],
    text: String,
    /// The children of each list or table lie side by side. The last entry is the root.
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Alias,
    List,
    Table,
}

#[derive(Clone, Copy)]
struct Entry {
    key: u16,
    kind: Kind,
    /// A range of the bundle's text, or of its entries.
    start: u32,
    end: u32,
}

fn inflate(packed: &[u8]) -> String {
    let mut bytes = miniz_oxide::inflate::decompress_to_vec(packed).expect("the tables are well formed");
    bytes.shrink_to_fit();
    String::from_utf8(bytes).expect("the tables are UTF-8")
}

impl Archive {
    pub const fn new(bytes: &'static [u8]) -> Archive {
        Archive { bytes, directory: OnceLock::new() }
    }

    fn directory(&self) -> &Directory {
        self.directory.get_or_init(|| {
            let (size, rest) = self.bytes.split_first_chunk().expect("an archive starts with a size");
            let (packed, mut rest) = rest.split_at(u32::from_le_bytes(*size) as usize);
            let mut lines = inflate(packed).leak().lines();
            let keys = lines.next().unwrap_or_default().split('\t').collect();
            let mut slots = Vec::new();
            for (name, size) in lines.filter_map(|line| line.split_once('\t')) {
                let packed;
                (packed, rest) = rest.split_at(size.parse().expect("a size is a number"));
                slots.push(Slot { name, packed, bundle: OnceLock::new() });
            }
            Directory { keys, slots }
        })
    }

    fn slot(&self, name: &str) -> Option<&Slot> {
        let slots = &self.directory().slots;
        slots.binary_search_by(|slot| slot.name.cmp(name)).ok().map(|index| &slots[index])
    }

    /// `name` as the archive has it, without unpacking the bundle.
    pub fn find_name(&self, name: &str) -> Option<&'static str> {
        self.slot(name).map(|slot| slot.name)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.directory().slots.iter().map(|slot| slot.name)
    }

    pub fn bundle(&'static self, name: &str) -> Option<Node> {
        let slot = self.slot(name)?;
        let bundle = slot.bundle.get_or_init(|| {
            let text = inflate(slot.packed);
            let mut parser = Parser { text: &text, at: 0, entries: Vec::new(), open: Vec::new() };
            let root = parser.node(0);
            let mut entries = parser.entries;
            entries.push(root);
            entries.shrink_to_fit();
            Bundle { keys: &self.directory().keys, text, entries }
        });
        Some(Node { bundle, entry: bundle.entries.last()? })
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    entries: Vec<Entry>,
    /// The children so far of the lists and tables that have not ended.
    open: Vec<Entry>,
}

impl Parser<'_> {
    fn node(&mut self, key: u16) -> Entry {
        match self.text.as_bytes()[self.at] {
            LIST => self.children(key, Kind::List),
            TABLE => self.children(key, Kind::Table),
            ALIAS => {
                self.at += 1;
                self.leaf(key, Kind::Alias)
            }
            _ => self.leaf(key, Kind::Text),
        }
    }

    fn leaf(&mut self, key: u16, kind: Kind) -> Entry {
        let start = self.at;
        let end = start + self.text[start..].find('\0').expect("each text has an end");
        self.at = end + 1;
        Entry { key, kind, start: start as u32, end: end as u32 }
    }

    fn children(&mut self, key: u16, kind: Kind) -> Entry {
        self.at += 1;
        let first = self.open.len();
        let mut child_key = 0;
        while self.text.as_bytes()[self.at] != END {
            if kind == Kind::Table {
                let distance = self.text[self.at..].chars().next().expect("each table has an end");
                self.at += distance.len_utf8();
                child_key += distance as u16 - u16::from(b' ');
            }
            let child = self.node(child_key);
            self.open.push(child);
        }
        self.at += 1;
        let start = self.entries.len() as u32;
        self.entries.extend(self.open.drain(first..));
        Entry { key, kind, start, end: self.entries.len() as u32 }
    }
}

/// A text, an alias, a list or a table. Asked for what it is not, it gives nothing.
#[derive(Clone, Copy)]
pub struct Node {
    bundle: &'static Bundle,
    entry: &'static Entry,
}

impl Node {
    fn characters(self) -> &'static str {
        &self.bundle.text[self.entry.start as usize..self.entry.end as usize]
    }

    fn children(self, kind: Kind) -> &'static [Entry] {
        if self.entry.kind != kind {
            return &[];
        }
        &self.bundle.entries[self.entry.start as usize..self.entry.end as usize]
    }

    pub fn text(self) -> Option<&'static str> {
        (self.entry.kind == Kind::Text).then(|| self.characters())
    }

    pub fn number<T: std::str::FromStr>(self) -> Option<T> {
        self.text()?.parse().ok()
    }

    pub fn alias(self) -> Option<&'static str> {
        (self.entry.kind == Kind::Alias).then(|| self.characters())
    }

    pub fn at(self, index: usize) -> Option<Node> {
        self.children(Kind::List).get(index).map(|entry| Node { entry, ..self })
    }

    pub fn items(self) -> impl Iterator<Item = Node> {
        self.children(Kind::List).iter().map(move |entry| Node { entry, ..self })
    }

    pub fn texts(self) -> impl Iterator<Item = &'static str> {
        self.items().filter_map(Node::text)
    }

    pub fn get(self, key: &str) -> Option<Node> {
        let children = self.children(Kind::Table);
        let index = children.binary_search_by(|entry| self.bundle.keys[usize::from(entry.key)].cmp(key)).ok()?;
        Some(Node { entry: &children[index], ..self })
    }

    pub fn entries(self) -> impl Iterator<Item = (&'static str, Node)> {
        let children = self.children(Kind::Table).iter();
        children.map(move |entry| (self.bundle.keys[usize::from(entry.key)], Node { entry, ..self }))
    }
}
