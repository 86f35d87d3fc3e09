//! Writes the format that `surmise-intl/src/data/archive.rs` describes and reads.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::write::DeflateEncoder;

use super::{Node, Table};

pub fn pack(bundles: &Table) -> Result<Vec<u8>> {
    let mut keys = BTreeSet::new();
    bundles.values().for_each(|bundle| collect_keys(bundle, &mut keys));
    let keys: Vec<&str> = keys.into_iter().collect();

    let (mut directory, mut body) = (keys.join("\t"), Vec::new());
    for (name, bundle) in bundles {
        let mut text = String::new();
        write(bundle, &keys, &mut text).with_context(|| format!("in {name}"))?;
        let packed = deflate(&text)?;
        directory += &format!("\n{name}\t{}", packed.len());
        body.extend(packed);
    }
    let directory = deflate(&directory)?;
    Ok([&(directory.len() as u32).to_le_bytes()[..], &directory, &body].concat())
}

fn collect_keys<'a>(node: &'a Node, keys: &mut BTreeSet<&'a str>) {
    for (key, child) in node.entries() {
        keys.insert(key);
        collect_keys(child, keys);
    }
    node.items().iter().for_each(|item| collect_keys(item, keys));
}

fn write(node: &Node, keys: &[&str], out: &mut String) -> Result<()> {
    match node {
        Node::Text(text) => out.push_str(text),
        Node::Alias(path) => out.extend(["\x01", path]),
        Node::List(items) => {
            out.push('\x02');
            items.iter().try_for_each(|item| write(item, keys, out))?;
            out.push('\x04');
        }
        Node::Table(table) => {
            out.push('\x03');
            let mut previous = 0;
            for (key, child) in table {
                let number = keys.partition_point(|other| *other < key.as_str());
                out.push(char::from_u32(u32::from(' ') + (number - previous) as u32).context("too many keys")?);
                previous = number;
                write(child, keys, out)?;
            }
            out.push('\x04');
        }
        Node::Bytes(_) => bail!("an archive holds only text"),
    }
    if matches!(node, Node::Text(_) | Node::Alias(_)) {
        out.push('\0');
    }
    Ok(())
}

fn deflate(text: &str) -> Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(text.as_bytes())?;
    Ok(encoder.finish()?)
}
