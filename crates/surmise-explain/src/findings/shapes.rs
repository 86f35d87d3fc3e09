//! Why one access sees so many shapes.

use std::collections::BTreeSet;

use super::{Kind, Suspect};
use crate::{PropertyAccess, Recording, Shape};

pub(super) fn suspects(recording: &Recording) -> impl Iterator<Item = Suspect> {
    recording.megamorphic_accesses.iter().filter(|access| access.shapes.len() > 1).map(diagnose)
}

fn keys(shape: &Shape) -> impl Iterator<Item = &str> {
    shape.properties.iter().map(|(key, _)| key.as_str())
}

fn diagnose(access: &PropertyAccess) -> Suspect {
    let (shapes, count) = (&access.shapes, access.shapes.len());
    let suspect = |kind, message, causes| {
        let label = format!("the access to `{}` is megamorphic: it sees more than {count} shapes", access.key);
        Suspect { kind, message, slow: (access.position.clone(), label), causes, cost: None }
    };

    let dictionaries: Vec<_> = shapes.iter().filter_map(|shape| shape.dictionary_origin.clone()).collect();
    if dictionaries.len() * 2 > count {
        let message = "These objects are dictionaries, each with a shape of its own. Deleting a property does that, \
                       and so does adding very many.";
        let causes = dictionaries.into_iter().map(|at| (at, "an object becomes a dictionary here".to_owned()));
        return suspect(Kind::DictionaryObject, message.to_owned(), causes.collect());
    }

    for shape in shapes {
        let Some(origin) = &shape.prototype_origin else { continue };
        let alike = |other: &Shape| other.prototype_origin.as_ref() == Some(origin) && keys(other).eq(keys(shape));
        let twins = shapes.iter().filter(|other| other.description == shape.description && alike(other));
        if twins.map(|twin| twin.prototype).collect::<BTreeSet<_>>().len() * 2 > count {
            let message = format!(
                "All these {} objects come from one declaration, but each time it runs it makes a new class, and so \
                 a new shape.",
                shape.description
            );
            let cause = (origin.clone(), "a new class or prototype is made here on every call".to_owned());
            return suspect(Kind::ClassPerCall, message, vec![cause]);
        }
    }

    let first = &shapes[0];
    let unlike = shapes.iter().find(|shape| !keys(shape).eq(keys(first)));
    let examples = format!("{} and {}", first.description, unlike.unwrap_or(&shapes[1]).description);
    let sorted = |shape| keys(shape).collect::<BTreeSet<_>>();
    let is_one_class = shapes.iter().all(|shape| shape.prototype == first.prototype);
    let common = shapes.iter().map(|shape| keys(shape).zip(keys(first)).take_while(|(a, b)| a == b).count()).min();
    let partings = shapes.iter().filter_map(|shape| {
        let (key, origin) = shape.properties.get(common?).filter(|_| is_one_class)?;
        Some((origin.clone()?, format!("the shapes part ways here: some get `{key}` where others do not")))
    });
    let classes = shapes.iter().filter(|_| !is_one_class).filter_map(|shape| {
        Some((shape.prototype_origin.clone()?, format!("the prototype of {} is made here", shape.description)))
    });
    let causes = partings.chain(classes).collect();
    if is_one_class && unlike.is_some() && shapes.iter().all(|shape| sorted(shape) == sorted(first)) {
        let message = format!("The shapes differ only in the order of their properties, as {examples} do.");
        return suspect(Kind::PropertyOrder, message, causes);
    }
    suspect(Kind::MegamorphicProperty, format!("Objects of many shapes come here, such as {examples}."), causes)
}
