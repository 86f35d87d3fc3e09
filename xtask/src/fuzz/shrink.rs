//! Makes a failing program small. Every step swaps a derivation for a smaller one of the same rule, so the program
//! stays valid and still ends.

use super::grammar::{Grammar, Tree};

pub fn shrink(grammar: &Grammar, mut tree: Tree, mut still_fails: impl FnMut(&Tree) -> bool) -> Tree {
    loop {
        let before = tree.clone();
        // Level by level, so that large parts go before any time is spent inside them.
        let mut paths = std::collections::VecDeque::from([Vec::new()]);
        while let Some(path) = paths.pop_front() {
            while let Some(smaller) = replacements(grammar, node_at(&mut tree, &path)).into_iter().find_map(|node| {
                let mut candidate = tree.clone();
                *node_at(&mut candidate, &path) = node;
                still_fails(&candidate).then_some(candidate)
            }) {
                tree = smaller;
            }
            let children = node_at(&mut tree, &path).children.len();
            paths.extend((0..children).map(|child| [path.as_slice(), &[child]].concat()));
        }
        if tree == before {
            return tree;
        }
    }
}

fn node_at<'t>(tree: &'t mut Tree, path: &[usize]) -> &'t mut Tree {
    path.iter().fold(tree, |node, &child| &mut node.children[child])
}

/// The rule's simplest derivation, and the nearest uses of the rule inside the node.
fn replacements(grammar: &Grammar, node: &Tree) -> Vec<Tree> {
    let mut found = vec![grammar.simplest(node.rule)];
    if found[0] == *node {
        return Vec::new();
    }
    let mut pending: Vec<_> = node.children.iter().collect();
    while let Some(inner) = pending.pop() {
        if inner.rule != node.rule {
            pending.extend(&inner.children);
        } else if !found.contains(inner) {
            found.push(inner.clone());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::super::grammar::Random;
    use super::*;

    #[test]
    fn only_what_matters_is_left() {
        let grammar = Grammar::load();
        let fails = |tree: &Tree| grammar.render(tree).contains("Math.imul");
        let large = (0..).map(|seed| grammar.generate(&mut Random(seed))).find(fails).unwrap();
        let small = shrink(&grammar, large, fails);
        assert!(fails(&small));
        assert!(grammar.render(&small).len() < grammar.render(&grammar.simplest(0)).len() + 200);
    }
}
