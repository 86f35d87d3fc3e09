//! Loads from arrays that some store has made more general than they need be.
//!
//! Nothing follows one array from a store to a load. The causes are the stores that made any array of the load's kind.

use surmise_remarks::{Code, Field, Position};

use super::{Kind, MAX_PLACES, Suspect};
use crate::Recording;

pub(super) fn suspects(recording: &Recording) -> Vec<Suspect> {
    let transitions = recording.remarks.iter().filter(|(_, remark)| remark.code == Code::Transition);
    let transitions: Vec<(&str, &str, &Position)> = transitions
        .filter_map(|(_, remark)| match (remark.field("from")?, remark.field("to")?) {
            (Field::Text(from), Field::Text(to)) => Some((from.as_str(), to.as_str(), &remark.position)),
            _ => None,
        })
        .collect();
    let mut suspects = Vec::new();
    for load in &recording.array_loads {
        let mut propose = |kind, made: &dyn Fn(&str, &str) -> bool, [message, effect, cause]: [&str; 3]| {
            let stores = transitions.iter().filter(|(from, to, _)| load.kinds.contains(to) && made(from, to));
            let mut stores: Vec<_> = stores.collect();
            stores.sort_by_key(|(.., at)| (at.file != load.position.file, at.line.abs_diff(load.position.line)));
            let causes = stores.iter().take(MAX_PLACES);
            let causes: Vec<_> =
                causes.map(|&&(from, to, at)| (at.clone(), format!("{cause} ({from} to {to})"))).collect();
            if !causes.is_empty() {
                let slow = (load.position.clone(), effect.to_owned());
                suspects.push(Suspect { kind, message: message.to_owned(), slow, causes, cost: None });
            }
        };
        let holey = [
            "An array that has once had a hole stays holey, even after the hole is filled.",
            "each load checks for a hole",
            "a hole is made here",
        ];
        propose(Kind::HoleyArray, &|from, to| from.starts_with("packed") && to.starts_with("holey"), holey);
        if load.feeds_doubles {
            let mixed = [
                "An array of numbers was given something else, so it no longer holds plain doubles.",
                "each load checks the element's type and unboxes it",
                "something other than a number is stored here",
            ];
            propose(Kind::MixedArray, &|from, to| from.ends_with("double") && to.ends_with("any"), mixed);
        }
    }
    suspects
}
