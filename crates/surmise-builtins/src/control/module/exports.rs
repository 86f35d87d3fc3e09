//! Follows an exported name through re-exports to the slot that holds its value.

use std::collections::{HashMap, HashSet};

use surmise_vm::bytecode::{ModuleInfo, Text};
use surmise_vm::{Boxed, ImportLink, Value};

use super::Record;

enum Export {
    Slot(u32),
    /// An index into the indirect exports.
    Indirect(usize),
}

/// The names that a module exports itself, apart from those of `export *`.
pub struct Exports(HashMap<Text, Export>);

impl Exports {
    pub fn of(info: &ModuleInfo) -> Exports {
        let local = info.local_exports.iter().map(|export| (export.export_name.clone(), Export::Slot(export.slot)));
        let indirect = info.indirect_exports.iter().enumerate();
        Exports(local.chain(indirect.map(|(at, export)| (export.export_name.clone(), Export::Indirect(at)))).collect())
    }

    pub fn in_order(names: &[Text]) -> Exports {
        Exports(names.iter().cloned().zip((0..).map(Export::Slot)).collect())
    }
}

pub enum Unresolved {
    Missing,
    Ambiguous,
}

/// ResolveExport, where no name stands for the namespace object. It allocates no cell.
pub fn resolve(module: Boxed<Record>, name: Option<&Text>) -> Result<ImportLink, Unresolved> {
    let default = Text::from("default");
    let (mut pending, mut seen, mut found) = (vec![(module, name.cloned())], HashSet::new(), None::<ImportLink>);
    while let Some((module, name)) = pending.pop() {
        let link = match &name {
            None => ImportLink { environment: module.imports, slot: module.namespace_slot() },
            Some(text) => match module.exports.0.get(text) {
                Some(&Export::Slot(slot)) => ImportLink { environment: module.environment, slot },
                _ if !seen.insert((Value::from(module).bits(), text.clone())) => continue,
                Some(&Export::Indirect(index)) => {
                    let export = &module.info.indirect_exports[index];
                    pending.push((module.dependencies.at(export.request as usize), export.import_name.clone()));
                    continue;
                }
                None => {
                    pending.extend(star_sources(&module).filter(|_| *text != default).map(|from| (from, name.clone())));
                    continue;
                }
            },
        };
        if found.replace(link).is_some_and(|other| (other.environment, other.slot) != (link.environment, link.slot)) {
            return Err(Unresolved::Ambiguous);
        }
    }
    found.ok_or(Unresolved::Missing)
}

/// Every name that might resolve, in the order of code units. It allocates no cell.
pub fn candidate_names(module: Boxed<Record>) -> Vec<Text> {
    let (mut pending, mut seen, mut names) = (vec![module], HashSet::new(), Vec::new());
    while let Some(module) = pending.pop() {
        if seen.insert(Value::from(module).bits()) {
            names.extend(module.exports.0.keys().cloned());
            pending.extend(star_sources(&module));
        }
    }
    names.sort_by_cached_key(Text::to_utf16);
    names.dedup();
    names
}

fn star_sources(module: &Record) -> impl Iterator<Item = Boxed<Record>> {
    module.info.star_exports.iter().map(|&request| module.dependencies.at(request as usize))
}
