//! The scopes of TypeScript's namespaces and enums.
//!
//! Declarations of one name merge, and each sees the members of all the others, later ones included. So the uses that
//! left such a scope unmatched are looked at again once the unit is complete.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::{BindingKind, Builder, ScopeId, ScopeKind};
use crate::Name;

/// What decides which declarations merge, besides the place where they stand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Merging {
    pub name: Name,
    /// The namespace around it exports it, so it merges with those in that namespace's other declarations.
    pub is_member: bool,
    pub is_enum: bool,
}

pub(super) struct NamespaceBlock {
    scope: ScopeId,
    merging: Merging,
    uses: Range<usize>,
}

impl Builder {
    pub fn open_namespace(&mut self, merging: Merging, start: u32) -> ScopeId {
        let scope = self.open(ScopeKind::Namespace, start);
        self.declare(Name::NAMESPACE, BindingKind::NamespaceObject);
        let first = self.tables.uses.len();
        self.tables.namespaces.push(NamespaceBlock { scope, merging, uses: first..first });
        scope
    }

    /// Gives whether the scope has declared anything.
    pub fn close_namespace(&mut self) -> bool {
        let (scope, tables) = (self.current(), &mut self.tables);
        let index = tables.namespaces.partition_point(|block| block.scope < scope);
        tables.namespaces[index].uses.end = tables.uses.len();
        let last = tables.scopes[scope.index()].last_binding;
        let has_declared = last.is_some_and(|id| tables.bindings[id.index()].kind != BindingKind::NamespaceObject);
        self.close();
        has_declared
    }

    /// Notes a name that the current namespace, or the enum, shares with its other declarations.
    pub fn note_member(&mut self, name: Name) {
        let scope = self.current();
        self.tables.members.push((scope, name));
    }

    /// Matches the uses in each namespace with the members that its other declarations have.
    pub(super) fn merge_namespaces(&mut self) {
        if self.tables.namespaces.len() < 2 {
            return;
        }
        let blocks = std::mem::take(&mut self.tables.namespaces);
        // The scope of the first declaration stands for all that merge with it.
        let (mut firsts, mut first_of, mut merged) = (HashMap::default(), HashMap::default(), HashSet::default());
        for block in &blocks {
            let parent = self.tables.scopes[block.scope.index()].parent.expect("a namespace lies inside its unit");
            let place = if block.merging.is_member { first_of[&parent] } else { parent };
            let first = *firsts.entry((place, block.merging)).or_insert(block.scope);
            first_of.insert(block.scope, first);
            if first != block.scope {
                merged.insert(first);
            }
        }
        let members: HashSet<_> = self.tables.members.iter().map(|(scope, name)| (first_of[scope], *name)).collect();
        // Inner namespaces come first, since their members hide those of outer ones.
        for block in blocks.iter().rev().filter(|block| merged.contains(&first_of[&block.scope])) {
            let mut added = HashMap::default();
            for index in block.uses.clone() {
                let used = self.tables.uses[index];
                let has_left = used.binding.is_none_or(|id| self.tables.bindings[id.index()].scope < block.scope);
                if has_left && members.contains(&(first_of[&block.scope], used.name)) {
                    let declare = || self.add_binding(used.name, BindingKind::Member, block.scope, None);
                    let binding = *added.entry(used.name).or_insert_with(declare);
                    self.tables.uses[index].binding = Some(binding);
                }
            }
        }
    }
}
