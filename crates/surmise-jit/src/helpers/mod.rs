//! The Rust functions that generated code calls.
//!
//! A row of the [`table`] gives a helper's effects, its Rust signature and its body. All else follows from the signature:
//! how operands are passed, the representation of the result, and whether the helper may throw. Every helper has the
//! calling convention of [`surmise_vm::jit_abi`].

mod signature;
mod table;

use surmise_optimizer::{CallEffects, Function, Rep, Type};

pub(crate) use table::*;

use crate::lower::Passing;
use signature::Parameter;

/// One row of the table.
#[derive(Clone, Copy)]
pub(crate) struct Helper {
    pub name: &'static str,
    pub address: usize,
    pub effects: CallEffects,
    /// If so, it returns 0 to say that an exception is pending.
    pub may_throw: bool,
    parameters: &'static [Parameter],
    result: Rep,
    result_type: Type,
}

impl Helper {
    /// Describes the helper to the optimizer, for a call that has one operand for each parameter but the context.
    pub fn function(self) -> Function {
        let takes_context = self.parameters.first() == Some(&Parameter::Context);
        self.function_with(if takes_context { Passing::Context } else { Passing::Plain })
    }

    /// The same, for a call that lists the values in place of the helper's last two parameters: a vector and its length.
    pub fn function_with_listed_values(self) -> Function {
        let leading = self.operands().position(|parameter| parameter == Parameter::Vector);
        self.function_with(Passing::Vector { leading: leading.expect("the helper takes a vector") as u8 })
    }

    /// Whether operands with these representations suit the signature.
    pub fn accepts(self, operands: impl IntoIterator<Item = Rep>) -> bool {
        self.operands().map(Parameter::rep).eq(operands)
    }

    fn operands(self) -> impl Iterator<Item = Parameter> {
        self.parameters.iter().copied().filter(|&parameter| parameter != Parameter::Context)
    }

    fn function_with(self, passing: Passing) -> Function {
        Function {
            name: self.name.into(),
            address: self.address as u64,
            convention: passing.convention(),
            effects: self.effects,
            may_throw: self.may_throw,
            result: self.result,
            result_type: self.result_type,
        }
    }
}
