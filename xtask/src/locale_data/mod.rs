//! Writes `crates/surmise-intl/data/`: the part of CLDR that `Intl` needs and ICU4X does not bring.
//!
//! The source is CLDR as Unicode compiles it for ICU. Unlike the JSON edition, it keeps inheritance and aliases, so each
//! fact appears once, and it is the very data that browsers and node show.

mod archive;
mod icu;
mod select;
mod supplemental;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use self::icu::Package;
use crate::bench::install;
use crate::workspace;

/// It holds CLDR 48.
const ICU_VERSION: &str = "78.3";

#[derive(clap::Args)]
pub struct Options {
    /// ICU's data, as a little-endian .dat file or as libicudata [default: conda-forge's build for Linux]
    #[arg(long, value_name = "FILE")]
    icu: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Node {
    Text(String),
    /// The path of another node, which is looked up from the requested locale again.
    Alias(String),
    List(Vec<Node>),
    Table(Table),
    Bytes(Vec<u8>),
}

pub type Table = BTreeMap<String, Node>;

impl Node {
    fn get(&self, path: &str) -> Option<&Node> {
        path.split('/').try_fold(self, |node, key| if let Node::Table(table) = node { table.get(key) } else { None })
    }

    fn require(&self, path: &str) -> Result<&Node> {
        self.get(path).with_context(|| format!("the data has no {path}"))
    }

    fn text(&self) -> &str {
        if let Node::Text(text) = self { text } else { "" }
    }

    fn items(&self) -> &[Node] {
        if let Node::List(items) = self { items } else { &[] }
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Node)> {
        if let Node::Table(table) = self { Some(table) } else { None }.into_iter().flatten()
    }

    fn entries_mut(&mut self) -> impl Iterator<Item = (&String, &mut Node)> {
        if let Node::Table(table) = self { Some(table) } else { None }.into_iter().flatten()
    }

    fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        if let Node::Table(table) = self {
            table.retain(|key, _| keep(key));
        }
    }
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let source = match &options.icu {
        Some(path) => path.clone(),
        None => install::conda("icu", ICU_VERSION)?.join(format!("../lib/libicudata.so.{ICU_VERSION}")),
    };
    let bytes = fs::read(&source).with_context(|| format!("cannot read {}", source.display()))?;
    let package = Package::find(&bytes)?;

    let mut archives = vec![("supplemental", supplemental::bundles(&package)?)];
    for tree in select::TREES {
        archives.push((tree.name, tree.bundles(&package)?));
    }
    for (name, bundles) in archives {
        let packed = archive::pack(&bundles)?;
        println!("{name:14}{:5} bundles{:9} bytes", bundles.len(), packed.len());
        fs::write(workspace::root().join(format!("crates/surmise-intl/data/{name}.bin")), packed)?;
    }
    Ok(ExitCode::SUCCESS)
}
