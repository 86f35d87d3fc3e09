//! Reads ICU's resource bundles (format 2 and 3) out of its data package.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use super::{Node, Table};

/// Where the four letters that name a format lie in a file's header.
const FORMAT_OFFSET: usize = 12;
const USES_POOL: usize = 4;

fn u16_at(bytes: &[u8], at: usize) -> usize {
    u16::from_le_bytes([bytes[at], bytes[at + 1]]).into()
}

fn u32_at(bytes: &[u8], at: usize) -> usize {
    u16_at(bytes, at) | u16_at(bytes, at + 2) << 16
}

fn c_string(bytes: &[u8]) -> String {
    bytes.iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect()
}

fn utf16(bytes: &[u8], length: usize) -> Result<String> {
    Ok(String::from_utf16(&(0..length).map(|index| u16_at(bytes, 2 * index) as u16).collect::<Vec<_>>())?)
}

/// Each file starts with the size of its header.
fn skip_header(file: &[u8]) -> &[u8] {
    &file[u16_at(file, 0)..]
}

pub struct Package<'a> {
    files: BTreeMap<String, &'a [u8]>,
}

impl<'a> Package<'a> {
    /// The package may lie anywhere in `bytes`, as it does in a library.
    pub fn find(bytes: &'a [u8]) -> Result<Package<'a>> {
        let format = bytes.windows(4).position(|window| window == b"CmnD");
        let start = format.and_then(|at| at.checked_sub(FORMAT_OFFSET)).context("this is not ICU's data")?;
        let contents = skip_header(&bytes[start..]);
        let mut files = BTreeMap::new();
        for entry in (0..u32_at(contents, 0)).map(|index| 4 + 8 * index) {
            let path = c_string(&contents[u32_at(contents, entry)..]);
            if let Some((_, name)) = path.strip_suffix(".res").and_then(|path| path.split_once('/')) {
                files.insert(name.to_owned(), skip_header(&contents[u32_at(contents, entry + 4)..]));
            }
        }
        Ok(Package { files })
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    /// `name` is such as `"curr/en_GB"`.
    pub fn read(&self, name: &str) -> Result<Node> {
        let file = |name: &str| self.files.get(name).map(|bytes| File(bytes)).with_context(|| format!("no {name}"));
        let own = file(name)?;
        let folder = &name[..name.rfind('/').map_or(0, |slash| slash + 1)];
        let pool = if own.attributes() & USES_POOL == 0 { own } else { file(&format!("{folder}pool"))? };
        Bundle { own, pool }.node(u32_at(own.0, 0))
    }
}

/// The root resource, some indexes, the keys, an area of 16-bit units, and the other resources.
#[derive(Clone, Copy)]
struct File<'a>(&'a [u8]);

impl<'a> File<'a> {
    fn index(self, number: usize) -> usize {
        u32_at(self.0, 4 + 4 * number)
    }

    fn attributes(self) -> usize {
        self.index(5)
    }

    fn keys_start(self) -> usize {
        4 + 4 * (self.index(0) & 0xFF)
    }

    fn keys_end(self) -> usize {
        4 * self.index(1)
    }

    fn units(self, offset: usize) -> &'a [u8] {
        &self.0[self.keys_end() + 2 * offset..]
    }

    /// Strings at lower offsets lie in the pool.
    fn pooled_strings(self) -> usize {
        self.index(0) >> 8 | (self.attributes() & 0xF000) << 12
    }
}

/// The bundles of a folder share keys and strings in a pool.
struct Bundle<'a> {
    own: File<'a>,
    pool: File<'a>,
}

impl Bundle<'_> {
    fn key(&self, offset: usize) -> String {
        let own_keys = if self.own.keys_end() > self.own.keys_start() { self.own.keys_end() } else { 0 };
        match offset.checked_sub(own_keys) {
            Some(pooled) => self.pooled_key(pooled),
            None => c_string(&self.own.0[offset..]),
        }
    }

    fn pooled_key(&self, offset: usize) -> String {
        c_string(&self.pool.0[self.pool.keys_start() + offset..])
    }

    /// A string starts with its length in the form of a trail surrogate, or else ends with a zero.
    fn string(&self, offset: usize) -> Result<Node> {
        let units = match offset.checked_sub(self.own.pooled_strings()) {
            Some(own) => self.own.units(own),
            None => self.pool.units(offset),
        };
        Ok(Node::Text(match u16_at(units, 0) {
            first @ 0xDC00..0xDFEF => utf16(&units[2..], first & 0x3FF)?,
            first @ 0xDFEF..0xDFFF => utf16(&units[4..], (first - 0xDFEF) << 16 | u16_at(units, 2))?,
            0xDFFF => utf16(&units[6..], u16_at(units, 2) << 16 | u16_at(units, 4))?,
            _ => utf16(units, (0..).take_while(|index| u16_at(units, 2 * index) != 0).count())?,
        }))
    }

    fn string_16(&self, offset: usize) -> Result<Node> {
        let pooled = self.own.attributes() >> 16;
        self.string(offset.checked_sub(pooled).map_or(offset, |own| own + self.own.pooled_strings()))
    }

    /// A resource is a type in four bits, and an offset.
    fn node(&self, resource: usize) -> Result<Node> {
        let offset = resource & 0x0FFF_FFFF;
        let words = || if offset == 0 { &[0; 4][..] } else { &self.own.0[4 * offset..] };
        let word = |index: usize| u32_at(words(), 4 * index);
        let unit = |index: usize| u16_at(self.own.units(offset), 2 * index);
        let table = |length: usize, entry: &dyn Fn(usize) -> (String, Result<Node>)| {
            let entries = (0..length).map(entry).map(|(key, node)| Ok((key, node?)));
            entries.collect::<Result<Table>>().map(Node::Table)
        };
        Ok(match resource >> 28 {
            0 => Node::Text(utf16(&words()[4..], word(0))?),
            1 => Node::Bytes(words()[4..4 + word(0)].to_vec()),
            2 => {
                let length = u16_at(words(), 0);
                let first_value = (1 + length).div_ceil(2);
                table(length, &|at| (self.key(u16_at(words(), 2 + 2 * at)), self.node(word(first_value + at))))?
            }
            3 => Node::Alias(utf16(&words()[4..], word(0))?.trim_start_matches("/LOCALE/").to_owned()),
            4 => table(word(0), &|at| {
                let key = match word(1 + at).checked_sub(1 << 31) {
                    Some(pooled) => self.pooled_key(pooled),
                    None => self.key(word(1 + at)),
                };
                (key, self.node(word(1 + word(0) + at)))
            })?,
            5 => table(unit(0), &|at| (self.key(unit(1 + at)), self.string_16(unit(1 + unit(0) + at))))?,
            6 => self.string(offset)?,
            7 => Node::Text(((offset as i32) << 4 >> 4).to_string()),
            8 => Node::List((1..=word(0)).map(|at| self.node(word(at))).collect::<Result<_>>()?),
            9 => Node::List((1..=unit(0)).map(|at| self.string_16(unit(at))).collect::<Result<_>>()?),
            14 => Node::List((1..=word(0)).map(|at| Node::Text((word(at) as i32).to_string())).collect()),
            other => bail!("unknown type of resource: {other}"),
        })
    }
}
