//! `bind` of a known function. The result is allocated in line, and a call of it in the same graph goes to its target. So one
//! that does not escape is never made.

use surmise_optimizer::ValueId;
use surmise_vm::{BoundFunction, Closure, ElementsKind, Kind, List, Value, layout};

use crate::builder::GraphBuilder;
use crate::builder::calls::Call;

const MAX_ARGUMENTS: usize = 8;

impl GraphBuilder<'_> {
    pub(super) fn bind(&mut self, call: &Call) -> Option<ValueId> {
        let (cx, undefined) = (self.cx, self.undefined());
        let target = *self.known(call.this)?.cast::<Closure>()?;
        let (&this, arguments) = call.arguments.split_first().filter(|(_, rest)| rest.len() <= MAX_ARGUMENTS)?;
        // With a shape of its own, the function keeps its prototype for as long as it keeps that.
        let shape = target.make_unique(cx);
        let properties =
            [self.constant_property(call.this, cx.names.length)?, self.constant_property(call.this, cx.names.name)?];
        let is_short = properties[1].as_string().is_none_or(|name| name.len() <= 1 << 10);
        if !is_short || !self.assume(|| shape.watch_stability(cx)) {
            return None;
        }
        let stand_ins = List::from_slice(cx, &vec![Value::UNDEFINED; arguments.len()]).ok()?;
        let data = BoundFunction { target, this: Value::UNDEFINED, arguments: stand_ins };
        let model = BoundFunction::create(cx, data, shape.prototype(), properties).ok()?;

        let items = self.new_elements(ElementsKind::PackedAny, arguments);
        let words = [
            self.word(layout::list_fields(arguments.len() as u32)),
            items.unwrap_or_else(|| self.word(cx.empty_elements() as u64)),
        ];
        let list = self.allocate_cell(Kind::List, 0, &words);
        let [length, name] = [0, 1].map(|slot| self.constant(model.load(model.shape(cx).locate(slot))));
        let fields = [self.address(model.class()?), call.this, this, list, length, name];
        let bound = self.allocate_object(model.shape(cx), None, &fields);
        self.bound_calls.insert(bound, Call::new(call.this, this, arguments.to_vec(), undefined));
        Some(bound)
    }
}
