//! The part of the macro-assembler that is the same for every instruction set.

use smallvec::SmallVec;

use crate::regs::{ARGS, CONTEXT, FLOAT_SCRATCH, SCRATCH, STACK};
use crate::{Assembly, BinaryOp, Features, FloatOperand, FloatReg, Label, MacroAssembler, Operand, Reg, Width};

macro_rules! shorthands {
    ($($name:ident => $op:ident,)*) => {$(
        #[doc = concat!("[`Self::binary`] with [`BinaryOp::", stringify!($op), "`].")]
        pub fn $name(&mut self, width: Width, dst: Reg, a: Reg, b: impl Into<Operand>) {
            self.binary(BinaryOp::$op, width, dst, a, b.into());
        }
    )*};
}

impl Default for MacroAssembler {
    fn default() -> Self {
        Self::new()
    }
}

impl MacroAssembler {
    /// An assembler that uses all that this processor offers.
    pub fn new() -> Self {
        Self::with_features(Features::detect())
    }

    pub fn finish(self) -> Assembly {
        self.buffer.finish()
    }

    /// A new, unbound label.
    pub fn label(&mut self) -> Label {
        self.buffer.label()
    }

    pub fn bind(&mut self, label: Label) {
        self.buffer.bind(label);
    }

    /// A new label, bound to the current position.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Pads with instructions that do nothing, so that a loop starting here is fetched efficiently.
    pub fn align_loop(&mut self) {
        self.buffer.align(crate::target::LOOP_ALIGNMENT);
    }

    /// Places what `body` emits after all of the main line, and returns its start. It must not run off its end.
    /// Calls may nest.
    pub fn out_of_line(&mut self, body: impl FnOnce(&mut Self)) -> Label {
        let start = self.begin_out_of_line();
        body(self);
        self.end_out_of_line();
        start
    }

    /// The first half of [`Self::out_of_line`], for clients whose state a closure cannot borrow.
    pub fn begin_out_of_line(&mut self) -> Label {
        self.buffer.switch_to(self.buffer.depth() + 1);
        self.here()
    }

    pub fn end_out_of_line(&mut self) {
        self.buffer.switch_to(self.buffer.depth() - 1);
    }

    shorthands! {
        add => Add,
        sub => Sub,
        mul => Mul,
        and => And,
        or => Or,
        xor => Xor,
        shift_left => ShiftLeft,
        shift_right => ShiftRight,
        shift_right_signed => ShiftRightSigned,
    }

    /// Calls `target` in a way that a stack walker can follow, by first storing the stack pointer at offset
    /// `exit_sp` of the context. Returns the label of the return address.
    pub fn call_walkable(&mut self, exit_sp: i32, target: impl Into<Operand>) -> Label {
        self.store(Width::W64, CONTEXT.at(exit_sp), STACK);
        self.call(target);
        self.here()
    }

    /// Moves `arguments` into the argument registers, all at once.
    pub fn set_arguments(&mut self, arguments: &[Operand]) {
        assert!(arguments.len() <= ARGS.len(), "too many arguments for registers");
        let moves: SmallVec<[_; 6]> = ARGS.into_iter().zip(arguments.iter().copied()).collect();
        self.move_all(&moves);
    }

    /// Performs the moves as if every source were read before any destination is written.
    pub fn move_all(&mut self, moves: &[(Reg, Operand)]) {
        let mut pending: SmallVec<[_; 8]> = moves.iter().copied().filter(|&(dst, src)| src != dst.into()).collect();
        while !pending.is_empty() {
            let is_free = |dst| pending.iter().all(|&(other, src)| other == dst || !src.reads(dst));
            if let Some(index) = pending.iter().position(|&(dst, _)| is_free(dst)) {
                let (dst, src) = pending.remove(index);
                self.mov(dst, src);
                continue;
            }
            // Only cycles remain. Reading one source early opens its cycle.
            assert!(pending.iter().all(|(_, src)| !src.reads(SCRATCH)), "the addresses of a move form two cycles");
            let src = std::mem::replace(&mut pending[0].1, SCRATCH.into());
            self.mov(SCRATCH, src);
        }
    }

    /// [`Self::move_all`] for floats.
    pub fn move_all_floats(&mut self, moves: &[(FloatReg, FloatOperand)]) {
        let mut pending: SmallVec<[_; 4]> = moves.iter().copied().filter(|&(dst, src)| src != dst.into()).collect();
        while !pending.is_empty() {
            let is_free = |dst: FloatReg| pending.iter().all(|&(_, src)| src != dst.into());
            if let Some(index) = pending.iter().position(|&(dst, _)| is_free(dst)) {
                let (dst, src) = pending.remove(index);
                self.move_float(dst, src);
            } else {
                let src = std::mem::replace(&mut pending[0].1, FLOAT_SCRATCH.into());
                self.move_float(FLOAT_SCRATCH, src);
            }
        }
    }
}
