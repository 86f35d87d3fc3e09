//! A rules engine. Scripts register rules, the host keeps them in its own state, and orders cross over through serde.

use serde::{Deserialize, Serialize};
use surmise::{Context, Function, Runtime, Script, Serde};

const RULES: &str = r#"
rule("bulk", (order) => order.items.some((item) => item.count >= 10) ? { discount: { percent: 5 } } : null);
rule("large first order", (order) => order.isFirst && total(order) > 500 ? "review" : null);

function total(order) {
  return order.items.reduce((sum, item) => sum + item.count * item.price, 0);
}
"#;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Order {
    is_first: bool,
    items: Vec<Item>,
}

#[derive(Serialize)]
struct Item {
    count: u32,
    price: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Action {
    Review,
    Discount { percent: u8 },
}

#[derive(Clone, Default)]
struct Rules(Vec<(String, Function)>);

fn main() -> surmise::Result<()> {
    let mut rt = Runtime::builder().data(Rules::default()).build()?;
    rt.function("rule", |cx: &mut Context, name: String, check: Function| {
        cx.data_mut::<Rules>().map(|rules| rules.0.push((name, check)))
    })?;
    rt.run::<()>(&Script::new("rules.js", RULES)?)?;

    let order = Order { is_first: true, items: vec![Item { count: 12, price: 49.5 }] };
    for (name, check) in rt.data::<Rules>()?.0.clone() {
        match check.call::<Serde<Option<Action>>>(&mut rt, (Serde(&order),))?.0 {
            Some(Action::Review) => println!("{name}: hold for review"),
            Some(Action::Discount { percent }) => println!("{name}: {percent}% off"),
            None => println!("{name}: does not apply"),
        }
    }
    Ok(())
}
