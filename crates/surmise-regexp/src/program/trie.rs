//! Gathering the alternatives that begin with the same character, so that a list of words is matched as a trie.
//!
//! An alternative may move ahead of those that cannot match where it does, which keeps the order of the matches.

use rustc_hash::FxHashMap;

use crate::syntax::{Node, NodeId, Tree};

/// Enough for the cases of one letter.
const MAX_FIRST_CHARACTERS: usize = 4;

/// The characters that a term matches, if it matches one of a few.
fn characters(tree: &Tree, term: NodeId) -> Option<Vec<u32>> {
    let characters: Vec<u32> = match &tree[term] {
        Node::Char(character) => vec![*character],
        Node::Set(set) => {
            set.ranges().iter().flat_map(|&(first, last)| first..=last).take(MAX_FIRST_CHARACTERS + 1).collect()
        }
        _ => return None,
    };
    (1..=MAX_FIRST_CHARACTERS).contains(&characters.len()).then_some(characters)
}

/// Groups alternatives, each given as its terms. Those of one group have equal first terms.
pub(super) fn branches<'a>(tree: &Tree, alternatives: Vec<&'a [NodeId]>) -> Vec<Vec<&'a [NodeId]>> {
    let mut branches: Vec<Vec<&[NodeId]>> = Vec::new();
    // For each character, the branch that it begins and how many characters do, while that branch may still be joined.
    let mut open = FxHashMap::<u32, (usize, usize)>::default();
    for terms in alternatives {
        let first = terms.first().and_then(|&term| characters(tree, term)).unwrap_or_default();
        if let Some(&(branch, count)) = first.first().and_then(|character| open.get(character))
            && count == first.len()
            && first.iter().all(|character| open.get(character) == Some(&(branch, count)))
        {
            branches[branch].push(terms);
            continue;
        }
        if first.is_empty() || first.iter().any(|character| open.contains_key(character)) {
            open = FxHashMap::default();
        }
        open.extend(first.iter().map(|&character| (character, (branches.len(), first.len()))));
        branches.push(vec![terms]);
    }
    branches
}
