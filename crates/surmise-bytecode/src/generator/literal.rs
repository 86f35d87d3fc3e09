//! Array, object and template literals.

use surmise_syntax::ast::{Expr, ExprKind, Property, PropertyKey};
use surmise_syntax::{FunctionKind, Name};

use super::Generator;
use super::class::{Holder, Naming};
use super::draft::as_int;
use super::expression::number_literal;
use super::place::array_index;
use crate::{
    AllocationSite, Constant, ConstantArray, ConstantArrayId, Instr, Literal, LiteralId, MAX_LITERAL_OPERANDS,
    ObjectLiteral, Reg, RuntimeOp,
};

/// A shorter literal is usually a tuple, which is taken apart at once or written to.
const MIN_CONSTANT_ARRAY_LENGTH: usize = 4;

/// How many properties this part of a literal probably adds.
fn likely_count(property: &Property) -> usize {
    match property {
        Property::Value { .. } | Property::Method { .. } => 1,
        Property::Spread(_) => 4,
        Property::Prototype(_) => 0,
    }
}

impl Generator<'_> {
    pub(super) fn array_literal(&mut self, elements: &[&Expr], dst: Option<Reg>) -> Reg {
        let mark = self.mark();
        if elements.len() >= MIN_CONSTANT_ARRAY_LENGTH
            && let Some(constants) = self.as_constants(elements)
        {
            let array = ConstantArrayId(self.add(|draft| &mut draft.constant_arrays, constants));
            let dst = self.or_reuse(dst, mark);
            self.emit(Instr::NewConstantArray { dst, array, site: AllocationSite::default() });
            return dst;
        }
        let is_plain = |element: &&&Expr| !matches!(element.kind, ExprKind::Spread(_));
        let (leading, rest) =
            elements.split_at(elements.iter().take(MAX_LITERAL_OPERANDS).take_while(is_plain).count());
        let position = self.position;
        let first = self.consecutive(leading);
        let array = self.or_reuse(if rest.is_empty() { dst } else { self.if_scratch(dst) }, mark);
        self.position = position;
        self.emit(Instr::NewArray { dst: array, first, count: leading.len() as u16, site: AllocationSite::default() });
        for element in rest {
            self.release_but(mark, array);
            if let ExprKind::Spread(iterable) = element.kind {
                let value = self.value(iterable);
                self.position = iterable.start;
                self.perform(RuntimeOp::AppendSpread, &[array, value], 0);
            } else {
                let value = self.value(element);
                self.emit(Instr::ArrayAppend { array, value });
            }
        }
        self.deliver(dst, array)
    }

    fn as_constants(&self, elements: &[&Expr]) -> Option<ConstantArray> {
        let mut array = ConstantArray::default();
        for element in elements {
            let mut other = |constant| {
                array.others.push(constant);
                Literal::Other(array.others.len() as u32 - 1)
            };
            let literal = match element.kind {
                ExprKind::Null => Literal::Null,
                ExprKind::Boolean(boolean) => Literal::Boolean(boolean),
                ExprKind::String(name) => other(Constant::String(self.text(name).clone())),
                _ => {
                    let number = number_literal(element)?;
                    as_int(number).map_or_else(|| other(Constant::Number(number)), Literal::Int)
                }
            };
            array.elements.reserve_exact(elements.len() - array.elements.len());
            array.elements.push(literal);
        }
        Some(array)
    }

    pub(super) fn empty_array(&mut self, dst: Reg) {
        self.emit(Instr::NewArray { dst, first: Reg::THIS, count: 0, site: AllocationSite::default() });
    }

    pub(super) fn object_literal(&mut self, properties: &[Property], dst: Option<Reg>) -> Reg {
        let (mark, position) = (self.mark(), self.position);
        let (mut names, mut first) = (Vec::new(), None);
        for property in properties.iter().take(MAX_LITERAL_OPERANDS) {
            let (&Property::Value { key: PropertyKey::Named(name), .. }
            | &Property::Method { key: PropertyKey::Named(name), .. }) = property
            else {
                break;
            };
            if names.contains(&name) || array_index(self.text(name)).is_some() || self.needs_object(property) {
                break;
            }
            names.push(name);
            let dst = self.temporary();
            first.get_or_insert(dst);
            self.with_temporaries(|this| match *property {
                Property::Method { method, .. } => {
                    this.closure(dst, method.function, Naming::Member(name, Holder::Literal))
                }
                Property::Value { value, .. } => {
                    _ = this.named_value(value, Naming::Member(name, Holder::Literal), Some(dst))
                }
                Property::Prototype(_) | Property::Spread(_) => {}
            });
        }
        let mut rest = &properties[names.len()..];
        let destination = if rest.is_empty() { dst } else { self.if_scratch(dst) };
        let object = if let [Property::Spread(source), others @ ..] = properties {
            let value = self.value(source);
            let object = self.or_reuse(destination, mark);
            (self.position, rest) = (source.start, others);
            self.compute(RuntimeOp::CloneObject, object, &[value], 0);
            object
        } else {
            let object = self.or_reuse(destination, mark);
            self.position = position;
            self.new_object(object, first.unwrap_or(Reg::THIS), &names, rest.iter().map(likely_count).sum());
            object
        };
        for property in rest {
            self.release_but(mark, object);
            self.add_property(object, property);
        }
        self.deliver(dst, object)
    }

    pub(super) fn new_object(&mut self, dst: Reg, first: Reg, names: &[Name], more: usize) {
        let keys = names.iter().map(|&name| self.text(name).clone()).collect();
        let literal = ObjectLiteral { keys, capacity: names.len() + more };
        let literal = LiteralId(self.add(|draft| &mut draft.object_literals, literal));
        self.emit(Instr::NewObject { dst, first, count: names.len() as u16, literal });
    }

    /// Whether a property is more than a value that can be made before its object.
    fn needs_object(&self, property: &Property) -> bool {
        matches!(property, Property::Method { method, .. } if self.kind_of(method.function) != FunctionKind::Method
            || method.scope.is_some_and(|scope| self.scopes[scope].has_environment()))
    }

    fn add_property(&mut self, object: Reg, property: &Property) {
        match *property {
            Property::Value { key, value } => {
                let evaluated = self.converted_key(key);
                let value = self.named_value(value, self.naming_for_key(key, evaluated, Holder::Literal), None);
                self.define(object, evaluated, value);
            }
            Property::Method { key, method } => self.define_method(object, key, method, Holder::Literal),
            Property::Prototype(value) => {
                let value = self.value(value);
                self.perform(RuntimeOp::SetLiteralPrototype, &[object, value], 0);
            }
            Property::Spread(source) => {
                let inputs = [object, self.value(source), self.undefined()];
                self.position = source.start;
                self.perform(RuntimeOp::CopyDataProperties, &inputs, 0);
            }
        }
    }

    pub(super) fn template_literal(&mut self, strings: &[Name], substitutions: &[&Expr], dst: Reg) {
        let mut is_started = false;
        let mut append = |this: &mut Self, load: &dyn Fn(&mut Self, Reg)| {
            this.with_temporaries(|this| {
                let piece = if is_started { this.temporary() } else { dst };
                load(this, piece);
                if std::mem::replace(&mut is_started, true) {
                    this.emit(Instr::Add { dst, lhs: dst, rhs: piece });
                }
            });
        };
        for (index, &string) in strings.iter().enumerate() {
            if !self.text(string).is_empty() || substitutions.is_empty() {
                append(self, &|this, piece| this.load_string(piece, this.text(string)));
            }
            if let Some(substitution) = substitutions.get(index) {
                append(self, &|this, piece| {
                    let value = this.value(substitution);
                    this.compute(RuntimeOp::ToString, piece, &[value], 0);
                });
            }
        }
    }
}
