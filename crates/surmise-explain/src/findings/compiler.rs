//! What the optimizer refused, and the bets that it lost.

use std::collections::{BTreeMap, HashMap};

use surmise_remarks::{Code, Pass, Position, Remark};

use super::{Kind, Suspect};
use crate::Recording;
use crate::profile::{Profile, integer, root_position};

/// Fewer deoptimizations of one function than this are warm-up.
const MIN_DEOPTS: usize = 5;

pub(super) fn suspects(recording: &Recording) -> impl Iterator<Item = Suspect> {
    recording.remarks.iter().filter_map(|(_, remark)| {
        let suspect = |kind, message: String, label: &str, causes| {
            Some(Suspect { kind, message, slow: (remark.position.clone(), label.to_owned()), causes, cost: None })
        };
        match remark.code {
            Code::Overflow if remark.field("forced").is_none() => {
                let message = "An integer result did not fit in 32 bits, so the code was compiled again for doubles.";
                suspect(Kind::IntOverflow, message.to_owned(), "this overflows, and now works in doubles", Vec::new())
            }
            Code::TooLarge => {
                let callee = &remark.related.first()?.position;
                let (name, size, limit) = (&callee.function, integer(remark, "size"), integer(remark, "budget"));
                let message =
                    format!("`{name}` is too large to inline: {size} instructions, and the limit is {limit}.");
                let causes = vec![(callee.clone(), "the callee".to_owned())];
                suspect(Kind::CalleeTooLarge, message, "this stays a real call", causes)
            }
            _ => None,
        }
    })
}

/// The deoptimizations at each position.
pub(super) struct Deopts<'a>(BTreeMap<&'a Position, Vec<&'a Remark>>);

impl<'a> Deopts<'a> {
    pub fn new(recording: &'a Recording) -> Deopts<'a> {
        let mut deopts = BTreeMap::<_, Vec<_>>::new();
        for (_, remark) in &recording.remarks {
            if remark.pass() == Pass::Deopt && remark.field("forced").is_none() {
                deopts.entry(&remark.position).or_default().push(remark);
            }
        }
        Deopts(deopts)
    }

    pub fn annotate(&self, (position, label): &mut (Position, String)) {
        match self.0.get(position).map(Vec::len) {
            Some(1) => label.push_str(", and was deoptimized once"),
            Some(count) => label.push_str(&format!(", and was deoptimized {count} times")),
            None => {}
        }
    }

    /// One suspect for each function that lost its code often, other than at the places that are `explained`.
    pub fn repeated(&self, recording: &Recording, profile: &Profile, explained: &[Suspect]) -> Vec<Suspect> {
        let root = |remark| profile.function_at(recording, root_position(remark));
        let mut by_function = BTreeMap::<usize, Vec<&Remark>>::new();
        for (_, remarks) in self.0.iter().filter(|(at, _)| explained.iter().all(|it| it.slow.0 != ***at)) {
            for (function, remark) in remarks.iter().filter_map(|&remark| Some((root(remark)?, remark))) {
                by_function.entry(function).or_default().push(remark);
            }
        }
        let mut compile_times = HashMap::<_, u64>::new();
        for (_, remark) in recording.remarks.iter().filter(|(_, it)| matches!(it.code, Code::Optimized | Code::Osr)) {
            *compile_times.entry(root(remark)).or_default() += integer(remark, "compile_time_us");
        }
        let suspect = |(function, remarks): (usize, Vec<&Remark>)| {
            let commonest = remarks.iter().max_by_key(|remark| self.0[&remark.position].len())?;
            let compiling = compile_times.get(&Some(function)).copied().unwrap_or(0);
            let [interpreter, baseline, _] = profile.functions[function];
            let message = format!(
                "`{}` was deoptimized {} times. It took {} ms to compile, and ran for {} ms in the lower tiers.",
                commonest.root,
                remarks.len(),
                compiling / 1000,
                (interpreter + baseline) / 1000
            );
            let changes = remarks.iter().flat_map(|remark| &remark.related);
            let causes = changes.map(|it| (it.position.clone(), "this changes what the code assumed".to_owned()));
            Some(Suspect {
                kind: Kind::RepeatedDeopt,
                message,
                slow: (commonest.position.clone(), commonest.message.clone()),
                causes: causes.collect(),
                cost: Some(compiling + interpreter + baseline),
            })
        };
        by_function.into_iter().filter(|(_, remarks)| remarks.len() >= MIN_DEOPTS).filter_map(suspect).collect()
    }
}
