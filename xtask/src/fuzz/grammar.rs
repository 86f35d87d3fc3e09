//! Random derivations from a grammar, such as `programs.grammar`.
//!
//! A rule is a line `Name DEPTH`, and then one indented line `WEIGHT text` for each alternative. In the text, `$Name`
//! stands for a rule, `$Name<word>` also sets the word that `$^` means inside it, and `\n` breaks the line. A rule
//! that is already `DEPTH` deep in itself takes its first alternative, which is the simplest and must lead to an end.

/// SplitMix64, so that a seed means the same program everywhere.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    /// The index of one of the weights.
    pub fn weighted(&mut self, weights: impl Iterator<Item = usize> + Clone) -> usize {
        let ticket = self.below(weights.clone().sum());
        weights.scan(ticket, |left, weight| left.checked_sub(weight).map(|rest| *left = rest)).count()
    }
}

enum Piece {
    Text(String),
    Word,
    Rule { rule: usize, word: Option<&'static str> },
}

struct Rule {
    depth: usize,
    alternatives: Vec<(usize, Vec<Piece>)>,
}

pub struct Grammar {
    /// What every program starts with.
    prelude: &'static str,
    rules: Vec<Rule>,
}

/// One choice of an alternative, with a child for each rule that it mentions.
#[derive(Clone, PartialEq)]
pub struct Tree {
    pub rule: usize,
    alternative: usize,
    pub children: Vec<Tree>,
}

impl Tree {
    fn size(&self) -> usize {
        1 + self.children.iter().map(Tree::size).sum::<usize>()
    }
}

impl Grammar {
    pub fn load() -> Grammar {
        Grammar::parse(include_str!("programs.grammar"), include_str!("prelude.js"))
    }

    pub fn parse(text: &'static str, prelude: &'static str) -> Grammar {
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let split = |line: &'static str| line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        let number = |text: &str| text.parse::<usize>().expect("depths and weights are numbers");
        let names: Vec<_> = lines.clone().filter(|line| !line.starts_with(' ')).map(|line| split(line).0).collect();
        let mut rules: Vec<Rule> = Vec::new();
        for line in lines {
            let (head, rest) = split(line);
            match rules.last_mut().filter(|_| line.starts_with(' ')) {
                Some(rule) => rule.alternatives.push((number(head), pieces(rest, &names))),
                None => rules.push(Rule { depth: number(rest), alternatives: Vec::new() }),
            }
        }
        Grammar { prelude, rules }
    }

    pub fn generate(&self, random: &mut Random) -> Tree {
        // Most programs nest less deeply than they may, and are the smallest of a few.
        let is_small = random.below(40) > 0;
        let mut depths: Vec<_> = self.rules.iter().map(|rule| usize::from(is_small && rule.depth > 1)).collect();
        let tries = if is_small { 4 } else { 1 };
        (0..tries).map(|_| self.derive(0, random, &mut depths)).min_by_key(Tree::size).expect("there is a try")
    }

    fn derive(&self, rule: usize, random: &mut Random, depths: &mut [usize]) -> Tree {
        let Rule { depth, alternatives } = &self.rules[rule];
        let weights = alternatives.iter().map(|(weight, _)| *weight);
        let alternative = if depths[rule] < *depth { random.weighted(weights) } else { 0 };
        depths[rule] += 1;
        let children = self.mentions(rule, alternative).map(|child| self.derive(child, random, depths)).collect();
        depths[rule] -= 1;
        Tree { rule, alternative, children }
    }

    pub fn simplest(&self, rule: usize) -> Tree {
        Tree { rule, alternative: 0, children: self.mentions(rule, 0).map(|child| self.simplest(child)).collect() }
    }

    fn mentions(&self, rule: usize, alternative: usize) -> impl Iterator<Item = usize> {
        self.rules[rule].alternatives[alternative].1.iter().filter_map(|piece| match piece {
            Piece::Rule { rule, .. } => Some(*rule),
            _ => None,
        })
    }

    /// The whole program.
    pub fn render(&self, tree: &Tree) -> String {
        let mut text = self.prelude.to_owned();
        self.write(tree, "leaf", &mut text);
        text
    }

    fn write(&self, tree: &Tree, word: &str, out: &mut String) {
        let mut children = tree.children.iter();
        for piece in &self.rules[tree.rule].alternatives[tree.alternative].1 {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Word => out.push_str(word),
                Piece::Rule { word: inner, .. } => {
                    self.write(children.next().expect("a child for each mention"), inner.unwrap_or(word), out);
                }
            }
        }
    }
}

fn pieces(mut text: &'static str, names: &[&str]) -> Vec<Piece> {
    let literal = |text: &str| Piece::Text(text.replace("\\n", "\n"));
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once('$') {
        pieces.push(literal(before));
        let (name, rest) = after.split_at(after.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(after.len()));
        text = rest;
        if name.is_empty() {
            pieces.push(if rest.starts_with('^') { Piece::Word } else { literal("$") });
            text = rest.strip_prefix('^').unwrap_or(rest);
            continue;
        }
        let rule = names.iter().position(|known| *known == name).unwrap_or_else(|| panic!("no rule is named {name}"));
        let word = rest.strip_prefix('<').and_then(|rest| rest.split_once('>')).map(|(word, rest)| {
            text = rest;
            word
        });
        pieces.push(Piece::Rule { rule, word });
    }
    pieces.push(literal(text));
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_decides_the_program() {
        let grammar = Grammar::load();
        let program = |seed| grammar.render(&grammar.generate(&mut Random(seed)));
        assert_eq!(program(1), program(1));
        assert_ne!(program(1), program(2));
    }
}
