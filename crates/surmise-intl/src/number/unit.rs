//! Units of measure, and their quotients.

use crate::data::{Data, Layers, Node, ROOT, UNITS, fill};
use crate::plural::Category;
use crate::support::Width;

const PER: &str = "-per-";

/// The tables hold exactly the units that ECMA-402 allows, and some quotients of them.
fn root_units() -> Option<Node> {
    UNITS.bundle(ROOT)?.get("unitsShort")
}

fn is_simple(name: &str) -> bool {
    name != "per" && !name.contains(PER) && root_units().is_some_and(|units| units.get(name).is_some())
}

pub fn simple_units() -> impl Iterator<Item = &'static str> {
    root_units().into_iter().flat_map(Node::entries).map(|(name, _)| name).filter(|name| is_simple(name))
}

pub fn is_unit(name: &str) -> bool {
    name.split_once(PER).map_or_else(|| is_simple(name), |(above, below)| is_simple(above) && is_simple(below))
}

/// The patterns of one unit, such as `{0} km/h`.
pub struct UnitPatterns {
    amounts: Layers,
    /// For a quotient with no name of its own: a pattern around that of the amount.
    divisor: Option<String>,
}

impl UnitPatterns {
    pub fn new(locale: &str, unit: &str, width: Width) -> UnitPatterns {
        let table = match width {
            Width::Long => "units",
            Width::Short => "unitsShort",
            Width::Narrow => "unitsNarrow",
        };
        let data = Data::new(&UNITS, locale);
        let patterns_of = |unit: &str| data.layers(&format!("{table}/{unit}"));
        let amounts = patterns_of(unit);
        let Some((above, below)) = unit.split_once(PER).filter(|_| amounts.is_empty()) else {
            return UnitPatterns { amounts, divisor: None };
        };
        let below = patterns_of(below);
        let divisor = below.text("per").map(str::to_owned).or_else(|| {
            let name = fill(Category::One.form_in(&below)?, &[""]);
            Some(fill(data.text(&format!("{table}/per"))?, &["{0}", name.trim()]))
        });
        UnitPatterns { amounts: patterns_of(above), divisor }
    }

    pub fn get(&self, category: Category) -> String {
        let amount = category.form_in(&self.amounts).unwrap_or("{0}");
        fill(self.divisor.as_deref().unwrap_or("{0}"), &[amount])
    }
}
