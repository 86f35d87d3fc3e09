//! The table of machine operations: pure functions that take a few instructions.
//!
//! They share [`Op::Machine`](surmise_optimizer::Op::Machine). The passes number, move and remove them, and know
//! nothing else of them, so a new one needs only its row here.

use surmise_codegen::Width::{W32, W64};
use surmise_codegen::{BinaryOp, UnaryOp};
use surmise_optimizer::Rep;

use super::Lowering;

/// A row reads `Variant "text name" -> result: |lowering| body;`.
macro_rules! machine_ops {
    ($($(#[$doc:meta])* $variant:ident $name:literal -> $rep:ident: |$lowering:ident| $body:expr;)*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum MachineOp {
            $($(#[$doc])* $variant,)*
        }

        impl MachineOp {
            pub fn name(self) -> &'static str {
                match self { $(MachineOp::$variant => $name,)* }
            }

            pub fn result(self) -> Rep {
                match self { $(MachineOp::$variant => Rep::$rep,)* }
            }
        }

        impl Lowering<'_> {
            pub(super) fn machine_op(&mut self, name: &str) {
                match name {
                    $($name => {
                        let $lowering = self;
                        $body
                    })*
                    _ => unreachable!("there is no machine operation `{name}`"),
                }
            }
        }
    };
}

machine_ops! {
    LeadingZeros "leading_zeros" -> Int32: |this| this.unary(UnaryOp::LeadingZeros);
    SwapBytes "swap_bytes" -> Int32: |this| this.unary(UnaryOp::SwapBytes);

    WordSwapBytes "word_swap_bytes" -> Word: |this| this.unary(UnaryOp::SwapBytes);
    WordSub "word_sub" -> Word: |this| this.binary(BinaryOp::Sub);
    WordMul "word_mul" -> Word: |this| this.binary(BinaryOp::Mul);
    WordAnd "word_and" -> Word: |this| this.binary(BinaryOp::And);
    WordOr "word_or" -> Word: |this| this.binary(BinaryOp::Or);
    WordXor "word_xor" -> Word: |this| this.binary(BinaryOp::Xor);
    /// The count is a word below 64, here and in the next two.
    WordShl "word_shl" -> Word: |this| this.binary(BinaryOp::ShiftLeft);
    WordShr "word_shr" -> Word: |this| this.binary(BinaryOp::ShiftRight);
    WordSar "word_sar" -> Word: |this| this.binary(BinaryOp::ShiftRightSigned);

    /// `typeof`. The value is followed by the string for each of `TypeName::ALL`.
    TypeName "type_name" -> Tagged: |this| this.type_name();

    SignExtend "sign_extend" -> Word: |this| {
        let (value, dst) = (this.input(this.arg(0)), this.output());
        this.emit(move |m, at| m.sign_extend(W32, W64, at.get(dst), at.get(value)));
    };
    FloatToBits "float_to_bits" -> Word: |this| {
        let (value, dst) = (this.float_input(this.arg(0)), this.output());
        this.emit(move |m, at| m.float_to_bits(at.get(dst), at.get(value)));
    };
    /// The result may be any NaN.
    FloatFromBits "float_from_bits" -> Float64: |this| {
        let (value, dst) = (this.input(this.arg(0)), this.float_output());
        this.emit(move |m, at| m.float_from_bits(at.get(dst), at.get(value)));
    };
}
