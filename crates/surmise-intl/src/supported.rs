//! `Intl.supportedValuesOf`.

use std::collections::BTreeSet;

use surmise_vm::{Args, Context, JsResult, Value};

use crate::collator::collations_of;
use crate::data::{COLLATIONS, CURRENCIES, Data};
use crate::date::{Calendar, zone_identifiers};
use crate::number::{NumberingSystem, simple_units};
use crate::support::{Choice, identifier, string_array};

pub fn supported_values_of(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let key = identifier(cx, args.get(0).to_js_string(cx)?, "key")?;
    let values: BTreeSet<&str> = match key.as_str() {
        "calendar" => Calendar::ALL.iter().map(|calendar| calendar.name()).collect(),
        "collation" => COLLATIONS.names().flat_map(collations_of).collect(),
        // English has a name for each.
        "currency" => {
            Data::new(&CURRENCIES, "en").layers("Currencies").entries().iter().map(|(code, _)| *code).collect()
        }
        "numberingSystem" => NumberingSystem::names().collect(),
        "timeZone" => return string_array(cx, zone_identifiers(cx, None)),
        "unit" => simple_units().collect(),
        _ => {
            let keys = "calendar, collation, currency, numberingSystem, timeZone, unit";
            return Err(cx.range_error(format!("Invalid key: {key}. The choices are {keys}")));
        }
    };
    string_array(cx, values)
}
