//! Skipping quickly to the positions where a match could start.

use memchr::memmem::Finder;

use crate::Flags;
use crate::literal::InnerLiteral;
use crate::program::{Filter, Inst, Key, Program};
use crate::syntax::Tree;
use crate::text::Unit;

/// The bits of a mask in [`Scan::Window`].
const MAX_WINDOW: usize = 8;
/// A window is worth its cost if at most about this share of positions in prose gets through.
const SELECTIVE: f32 = 0.02;
/// A prefix of this length is selective whatever its bytes.
const LONG_PREFIX: usize = 4;

pub(crate) enum Scan {
    /// Every match begins with these bytes.
    Prefix(Box<Finder<'static>>),
    /// Every match begins with one of these bytes.
    Bytes([u8; 3]),
    Inner(Box<InnerLiteral>),
    /// Bit `n` of a key's mask says that the key cannot stand at offset `n` of a match. One shift and
    /// one lookup per unit test all offsets at once.
    Window {
        masks: Box<[u8; Key::COUNT]>,
        length: usize,
        probes: Option<[Probe; 2]>,
    },
    /// Candidates are too frequent for anything but a test of the first unit.
    First(Filter),
}

/// An offset of a window at which only one or two bytes can stand. Many positions can be tested for those at once.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    offset: usize,
    bytes: [u8; 2],
}

impl Probe {
    /// The two offsets with the rarest bytes, if together they are selective.
    fn rarest(window: &[Filter]) -> Option<[Probe; 2]> {
        let mut best: [Option<Probe>; 2] = [None; 2];
        for (offset, filter) in window.iter().enumerate() {
            let bytes: Vec<u8> = filter.keys().take(3).map(|key| key.index() as u8).collect();
            let (&[first] | &[first, _]) = &bytes[..] else { continue };
            let probe = Probe { offset, bytes: [first, bytes[bytes.len() - 1]] };
            let beats = |other: Option<Probe>| other.is_none_or(|other| probe.share() < other.share());
            if beats(best[0]) {
                best = [Some(probe), best[0]];
            } else if beats(best[1]) {
                best[1] = Some(probe);
            }
        }
        let [first, second] = [best[0]?, best[1]?];
        (first.share() * second.share() <= SELECTIVE).then_some([first, second])
    }

    fn share(self) -> f32 {
        share_of(self.bytes[0]) + if self.bytes[0] == self.bytes[1] { 0.0 } else { share_of(self.bytes[1]) }
    }
}

/// Roughly how much of a text in English or in code this byte makes up.
fn share_of(byte: u8) -> f32 {
    match byte {
        b' ' => 0.15,
        b'a'..=b'z' => 0.04,
        b'"' | b',' | b'.' | b'0'..=b'9' => 0.02,
        _ => 0.01,
    }
}

impl Scan {
    pub fn new(tree: &Tree, flags: Flags, program: &Program, wide: bool) -> Self {
        let window = leading_filters(program);
        let single = |filter: &Filter| {
            let mut keys = filter.keys();
            keys.next().filter(|_| keys.next().is_none()).and_then(|key| u8::try_from(key.index()).ok())
        };
        let probes = if wide { None } else { Probe::rarest(&window) };
        if !wide && !window.is_empty() {
            let prefix: Vec<u8> = window.iter().map_while(single).collect();
            if prefix.len() > 1 && prefix.len() >= LONG_PREFIX.min(window.len()) {
                return Self::Prefix(Box::new(Finder::new(&prefix).into_owned()));
            }
            let bytes: Vec<u8> = window[0].keys().take(4).map(|key| key.index() as u8).collect();
            let is_common = |byte: &u8| byte.is_ascii_lowercase() || *byte == b' ';
            let suffices = window.len() < 3 || probes.is_none() && !bytes.iter().any(is_common);
            if (1..=3).contains(&bytes.len()) && suffices {
                return Self::Bytes(std::array::from_fn(|index| bytes[index % bytes.len()]));
            }
        }
        let share = |filter: &Filter| (filter.keys().count() as f32 / 64.0).min(1.0);
        // Offsets at the end that admit nearly anything would only delay each report.
        let length = window.iter().rposition(|filter| share(filter) < 0.5).map_or(0, |last| last + 1);
        let is_selective = length >= 2 && window.iter().map(share).product::<f32>() <= SELECTIVE;
        if probes.is_none()
            && let Some(literal) = InnerLiteral::longest(tree, wide && flags.is_unicode())
            && (literal.bytes().len() > 1 || share_of(literal.bytes()[0]) <= SELECTIVE)
            && (!is_selective || literal.spread() as usize <= MAX_WINDOW || literal.bytes().len() >= LONG_PREFIX)
        {
            return Self::Inner(Box::new(literal));
        }
        if !is_selective {
            return Self::First(program.filters[0]);
        }
        let mut masks = Box::new([u8::MAX >> (MAX_WINDOW - length); Key::COUNT]);
        for (offset, filter) in window[..length].iter().enumerate() {
            filter.keys().for_each(|key| masks[key.index()] &= !(1 << offset));
        }
        Self::Window { masks, length, probes }
    }

    /// The length of a pattern that is only the characters that this looks for.
    pub fn exact_length(&self, program: &Program) -> Option<usize> {
        let (Inst::Match, steps) = program.insts.split_last()? else { return None };
        let is_one_unit =
            |inst: &Inst| matches!(inst, Inst::Unit(_)) || matches!(inst, Inst::Step(step) if step.is_plain());
        let length = match self {
            Self::Prefix(finder) => finder.needle().len(),
            Self::Bytes(_) => 1,
            Self::Inner(_) | Self::Window { .. } | Self::First(_) => return None,
        };
        (steps.len() == length && steps.iter().all(is_one_unit) && program.group_count == 1).then_some(length)
    }

    /// The first run of candidates in `from..=last`, as its first and last position.
    #[inline(always)]
    pub fn find<U: Unit>(&self, text: &[U], from: usize, last: usize) -> Option<(usize, usize)> {
        let rest = &text[from..];
        let offset = match self {
            Self::Prefix(finder) => finder.find(U::as_bytes(rest)?),
            Self::Bytes([a, b, _]) if a == b => memchr::memchr(*a, U::as_bytes(rest)?),
            Self::Bytes([a, b, c]) => memchr::memchr3(*a, *b, *c, U::as_bytes(rest)?),
            Self::Inner(literal) => {
                let (first, end) = literal.starts(rest)?;
                return (from + first <= last).then_some((from + first, last.min(from + end)));
            }
            Self::Window { masks, length, probes: Some(probes) } => {
                find_by_probes(masks, *length, *probes, U::as_bytes(rest)?)
            }
            Self::Window { masks, length, probes: None } => find_window(masks, *length, rest),
            Self::First(filter) => {
                let found = rest.iter().position(|&unit| filter.admits(Key::of(unit.into())));
                found.or(filter.admits(Key::END).then_some(rest.len()))
            }
        };
        let candidate = from + offset?;
        (candidate <= last).then_some((candidate, candidate))
    }
}

/// Looks at the whole window only where both probes succeed. The compiler turns the test of a block into vector instructions.
fn find_by_probes(masks: &[u8; Key::COUNT], length: usize, probes: [Probe; 2], text: &[u8]) -> Option<usize> {
    const LANES: usize = 32;
    let mut start = 0;
    while let Some(block) = text[start..].first_chunk::<{ LANES + MAX_WINDOW }>() {
        let mut hits = [1_u8; LANES];
        for Probe { offset, bytes: [one, other] } in probes {
            for (hit, &byte) in hits.iter_mut().zip(&block[offset % MAX_WINDOW..]) {
                *hit &= u8::from(byte == one) | u8::from(byte == other);
            }
        }
        if hits.iter().fold(0, |any, hit| any | hit) != 0 {
            let fits = |lane: usize| (0..length).all(|at| masks[usize::from(block[lane + at])] >> at & 1 == 0);
            for (index, &word) in hits.as_chunks::<8>().0.iter().enumerate() {
                let mut word = u64::from_le_bytes(word);
                while word != 0 {
                    let lane = 8 * index + word.trailing_zeros() as usize / 8;
                    if fits(lane) {
                        return Some(start + lane);
                    }
                    word &= word - 1;
                }
            }
        }
        start += LANES;
    }
    Some(start + find_window(masks, length, &text[start..])?)
}

/// A clear bit `n` of the state says that the last `n + 1` units fit the window's start. The bits above the window keep
/// what the units before did, so one test serves a group of them, and their lookups do not wait for each other.
fn find_window<U: Unit>(masks: &[u8; Key::COUNT], length: usize, text: &[U]) -> Option<usize> {
    const GROUP: usize = 8;
    let mask_of = |&unit: &U| u32::from(masks[Key::of(unit.into()).index()]);
    let (groups, rest) = text.as_chunks::<GROUP>();
    let mut state = u32::MAX;
    for (index, group) in groups.iter().enumerate() {
        let shifted = group.iter().enumerate().map(|(at, unit)| mask_of(unit) << (GROUP - 1 - at));
        state = state << GROUP | shifted.fold(0, |all, mask| all | mask);
        let complete = !(state >> (length - 1)) as u8;
        if complete != 0 {
            return Some(index * GROUP + complete.leading_zeros() as usize + 1 - length);
        }
    }
    let end = rest.iter().position(|unit| {
        state = state << 1 | mask_of(unit);
        state >> (length - 1) & 1 == 0
    });
    end.map(|end| groups.len() * GROUP + end + 1 - length)
}

/// What may stand at each of the first offsets of a match, for as long as every match goes on.
fn leading_filters(program: &Program) -> Vec<Filter> {
    let mut window = Vec::new();
    // An instruction, and whether it is a run that has already taken a step.
    let mut pending = vec![(0, false)];
    let mut seen = vec![[false; 2]; program.insts.len()];
    while window.len() < MAX_WINDOW {
        let (mut filter, mut following) = (Filter::NONE, Vec::new());
        seen.fill([false; 2]);
        while let Some((pc, resumed)) = pending.pop() {
            if std::mem::replace(&mut seen[pc as usize][usize::from(resumed)], true) {
                continue;
            }
            let next = (pc + 1, false);
            let mut consume = |admitted, then| {
                filter = filter | admitted;
                following.push(then);
            };
            match program.insts[pc as usize] {
                Inst::Unit(_) => consume(program.filters[pc as usize], next),
                Inst::Step(step) if step.is_plain() => consume(program.class(step.class).filter, next),
                Inst::Run(run) if run.step.is_plain() => {
                    consume(program.class(run.step.class).filter, if run.max == 1 { next } else { (pc, true) });
                    pending.extend((resumed || run.min == 0).then_some(next));
                }
                Inst::LazyRun(step) if step.is_plain() => {
                    consume(program.class(step.class).filter, (pc, false));
                    pending.push(next);
                }
                Inst::Step(_) | Inst::Run(_) | Inst::LazyRun(_) | Inst::Backreference { .. } | Inst::Match => {
                    return window;
                }
                Inst::Jump(target) | Inst::EnterLook { after: target, .. } => pending.push((target, false)),
                Inst::Fork { first, second } => pending.extend([(first, false), (second, false)]),
                Inst::JumpIfBelow { target, .. } => pending.extend([(target, false), next]),
                Inst::Fail | Inst::LeaveLook { .. } => {}
                Inst::Check(_)
                | Inst::Dispatch { .. }
                | Inst::Save { .. }
                | Inst::ClearGroup(_)
                | Inst::ResetCounter(_)
                | Inst::Increment(_) => pending.push(next),
            }
        }
        window.push(filter);
        pending = following;
    }
    window
}
