//! Findings: what is slow, why, and what to change.
//!
//! Each detector proposes [`Suspect`]s wherever it sees its pattern, hot or not. Those with one cause are merged, and
//! the measured time then decides which are worth a reader's attention.

mod arrays;
mod compiler;
mod shapes;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use surmise_remarks::Position;

use crate::profile::Profile;
use crate::sources::Sources;
use crate::{Place, Recording};

/// Below this share of the run, or this many microseconds, a finding is noise.
const MIN_SHARE: f64 = 0.02;
const MIN_TIME: u64 = 5_000;
/// How many slow places, and how many causes, one finding shows.
const MAX_PLACES: usize = 3;

macro_rules! kinds {
    ($($kind:ident $code:literal $suggestion:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind {
            $($kind,)*
        }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind,)*];

            pub fn code(self) -> &'static str {
                match self { $(Kind::$kind => $code,)* }
            }

            pub fn suggestion(self) -> &'static str {
                match self { $(Kind::$kind => $suggestion,)* }
            }
        }
    };
}

kinds! {
    PropertyOrder "property-order"
        "Add the properties in one order everywhere, best in one object literal or constructor.",
    ClassPerCall "class-per-call" "Declare the class, or make the prototype, once, outside the function.",
    DictionaryObject "dictionary-object"
        "Assign undefined instead of using delete, and keep keys that come and go in a Map.",
    MegamorphicProperty "megamorphic-property"
        "Give these objects the same properties from the start, or handle each kind in a function of its own.",
    HoleyArray "holey-array" "Fill the array from index 0 upward with no gaps, as push does.",
    MixedArray "mixed-array" "Keep only numbers in the array, with NaN for a missing one, or use a Float64Array.",
    IntOverflow "int-overflow"
        "If the result may wrap, use `| 0` or Math.imul. If it must be this large, nothing needs to change.",
    CalleeTooLarge "callee-too-large" "Move the callee's rare paths into functions of their own.",
    RepeatedDeopt "repeated-deopt"
        "Keep the types and shapes here the same from call to call, and finish changing prototypes and globals first.",
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: Kind,
    /// The cause in plain words.
    pub message: String,
    /// The microseconds measured in the code that it slows, which bound what a change can gain.
    pub time: u64,
    /// The hottest first; never empty.
    pub slow: Vec<Place>,
    pub causes: Vec<Place>,
}

struct Suspect {
    kind: Kind,
    message: String,
    slow: (Position, String),
    causes: Vec<(Position, String)>,
    /// Its own account of its cost, where that is not the time around the slow place.
    cost: Option<u64>,
}

pub fn find(recording: &Recording, profile: &Profile, sources: &Sources) -> Vec<Finding> {
    let mut suspects: Vec<_> = shapes::suspects(recording).collect();
    let deopts = compiler::Deopts::new(recording);
    for suspect in &mut suspects {
        deopts.annotate(&mut suspect.slow);
    }
    let repeated = deopts.repeated(recording, profile, &suspects);
    suspects.extend(repeated.into_iter().chain(arrays::suspects(recording)).chain(compiler::suspects(recording)));

    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for suspect in suspects {
        let mut regions = BTreeSet::new();
        if suspect.cost.is_none() {
            profile.add_regions(recording, &suspect.slow.0, &mut regions);
        }
        let time = suspect.cost.unwrap_or_else(|| profile.time_in(&regions));
        let (origin, _) = suspect.causes.first().unwrap_or(&suspect.slow);
        groups.entry((suspect.kind, origin.clone())).or_default().push((time, regions, suspect));
    }
    let mut findings = Vec::new();
    for mut group in groups.into_values() {
        let regions = group.iter().flat_map(|(_, regions, _)| regions).copied().collect();
        let time = profile.time_in(&regions) + group.iter().filter_map(|(.., suspect)| suspect.cost).sum::<u64>();
        if time < MIN_TIME || profile.share(time) < MIN_SHARE {
            continue;
        }
        group.sort_by_key(|&(time, ..)| Reverse(time));
        let (hottest, _, first) = &group[0];
        let slow = group.iter().filter(|(time, ..)| time * 10 >= *hottest).map(|(.., suspect)| &suspect.slow);
        let (slow, causes) = (places(sources, slow), places(sources, first.causes.iter()));
        findings.push(Finding { kind: first.kind, message: first.message.clone(), time, slow, causes });
    }
    findings.sort_by_key(|finding| Reverse(finding.time));
    findings
}

/// The first few that are on different lines.
fn places<'a>(sources: &Sources, all: impl Iterator<Item = &'a (Position, String)>) -> Vec<Place> {
    let mut seen = BTreeSet::new();
    let all = all.map(|(position, label)| sources.place(position, label));
    all.filter(|place| seen.insert((place.file.clone(), place.line, place.excerpt.clone()))).take(MAX_PLACES).collect()
}
