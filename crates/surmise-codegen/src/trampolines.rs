//! The ways into generated code from Rust, and out of it through an exit.
//!
//! Generated code preserves only `FRAME` and `CONTEXT`, so Rust calls it through the *entry trampoline*. That saves
//! what Rust expects to be saved, and keeps the context's previous `exit_sp`, which links the runs of generated frames.
//!
//! An exit abandons a frame. Its stub leads to the *exit trampoline*, which saves every register and calls the
//! client's handler. The frame then returns what the handler returned.

use std::mem::MaybeUninit;

use crate::regs::{FLOAT0, FRAME, RESULT};
use crate::target::REGISTER_COUNT;
use crate::{CodeMemory, CodeMemoryError, MachineCode, MacroAssembler};

/// Finishes the work of an abandoned frame. `exit_address` lies in the code that exited;
/// [`ExitTable::exit_at`](crate::lir::ExitTable::exit_at) turns its offset into the exit.
///
/// While the handler runs, a stack walk starts at the abandoned frame's caller. The frame itself is never run again,
/// so its code may be freed.
#[crate::jit_abi]
pub type ExitHandler<C> = fn(context: C, exit_address: usize, registers: &SavedRegisters) -> u64;

#[crate::jit_abi]
type Entry = unsafe fn(*mut (), u64, u64, u64, u64, u64, usize, *mut usize) -> u64;

/// The shared trampolines of one context.
#[derive(Debug)]
pub struct Trampolines {
    code: MachineCode,
    entry_return: u32,
    exit: u32,
}

impl Trampolines {
    /// `exit_sp` is the offset of a word in the context that starts as 0, and that only generated code writes.
    /// `C` is a pointer or reference to the context.
    pub fn new<C>(memory: &CodeMemory, exit_sp: i32, handler: ExitHandler<C>) -> Result<Self, CodeMemoryError> {
        const { assert!(size_of::<C>() == size_of::<usize>()) };
        let mut masm = MacroAssembler::new();
        let entry_return = masm.entry_trampoline(exit_sp);
        let exit = masm.here();
        masm.exit_trampoline(exit_sp, handler as usize);
        let assembly = masm.finish();
        let code = memory.install(&assembly.bytes)?;
        Ok(Self { code, entry_return: assembly.offset_of(entry_return), exit: assembly.offset_of(exit) })
    }

    /// Calls `target` with `context` in `CONTEXT` and `ARG0`, and `arguments` in the other argument registers.
    ///
    /// # Safety
    /// `context` must be the kind of context given to [`Self::new`], and valid for all that the callee does.
    /// `target` must be installed code or a `jit_abi` function, which is sound for these arguments and outlives the call.
    #[inline]
    pub unsafe fn enter(&self, context: *mut (), target: usize, [a, b, c, d, e]: [u64; 5]) -> u64 {
        // SAFETY: the code starts with the entry trampoline, which has this signature and convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(self.code.as_ptr()) };
        let mut saved_at = 0;
        // SAFETY: the caller vouches for the callee.
        unsafe { crate::jit_call!(entry, context, a, b, c, d, e, target, &raw mut saved_at) }
    }

    /// The entry trampoline: a `jit_abi` function that takes a context, five arguments, the target to call with them, and
    /// where to note the address from which it has saved its caller's registers.
    pub fn entry(&self) -> *const u8 {
        self.code.as_ptr()
    }

    /// For [`Environment::exit_trampoline`](crate::lir::Environment::exit_trampoline).
    pub fn exit_address(&self) -> usize {
        self.code.address() + self.exit as usize
    }

    pub(crate) fn entry_return_address(&self) -> usize {
        self.code.address() + self.entry_return as usize
    }
}

/// Where a value is when an exit is taken: in a register of either class, or in a slot of the frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Location(u16);

impl Location {
    const FIRST_FLOAT: usize = REGISTER_COUNT;
    const FIRST_SLOT: usize = 2 * REGISTER_COUNT;

    pub(crate) fn general(number: u8) -> Self {
        Self(number.into())
    }

    pub(crate) fn float(number: u8) -> Self {
        Self(Self::FIRST_FLOAT as u16 + u16::from(number))
    }

    pub fn is_in_frame(self) -> bool {
        usize::from(self.0) >= Self::FIRST_SLOT
    }

    pub(crate) fn slot(index: usize) -> Self {
        Self(u16::try_from(Self::FIRST_SLOT + index).expect("frames are limited in size"))
    }
}

impl std::fmt::Debug for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match usize::from(self.0) {
            index @ ..Self::FIRST_FLOAT => write!(f, "r{index}"),
            index @ ..Self::FIRST_SLOT => write!(f, "f{}", index - Self::FIRST_FLOAT),
            index => write!(f, "slot{}", index - Self::FIRST_SLOT),
        }
    }
}

/// The offset from `FRAME` of a spill slot.
pub(crate) fn slot_offset(index: usize) -> i32 {
    -8 * (index as i32 + 1)
}

/// The registers at an exit. They lie on the stack, just below the abandoned frame.
#[repr(C)]
pub struct SavedRegisters {
    pub(crate) general: [MaybeUninit<u64>; REGISTER_COUNT],
    pub(crate) float: [MaybeUninit<u64>; REGISTER_COUNT],
}

impl SavedRegisters {
    /// Registers that are all zero, but for the one that leads to the slots of a frame.
    pub(crate) fn of_frame(frame_pointer: usize) -> Self {
        let zeros = [MaybeUninit::new(0); REGISTER_COUNT];
        let mut registers = Self { general: zeros, float: zeros };
        registers.general[usize::from(FRAME.0)].write(frame_pointer as u64);
        registers
    }

    /// The bits of an exit value. `location` must come from the exit that was taken.
    pub fn read(&self, location: Location) -> u64 {
        match usize::from(location.0) {
            // SAFETY: only allocatable registers have locations, and the exit trampoline saves all of those.
            index @ ..Location::FIRST_FLOAT => unsafe { self.general[index].assume_init() },
            // SAFETY: as above.
            index @ ..Location::FIRST_SLOT => unsafe { self.float[index - Location::FIRST_FLOAT].assume_init() },
            index => {
                let address =
                    self.frame_pointer().wrapping_add_signed(slot_offset(index - Location::FIRST_SLOT) as isize);
                assert!(address > std::ptr::from_ref(self).addr(), "{location:?} belongs to another frame");
                // SAFETY: the address lies between `self` and the frame pointer, so in the frame, which outlives `self`.
                unsafe { std::ptr::with_exposed_provenance::<u64>(address).read() }
            }
        }
    }

    /// At the exit of a call, what the call returned.
    pub fn result(&self) -> u64 {
        self.read(Location::general(RESULT.0))
    }

    /// [`Self::result`] for a call that returns a float.
    pub fn float_result(&self) -> f64 {
        f64::from_bits(self.read(Location::float(FLOAT0.0)))
    }

    pub fn frame_pointer(&self) -> usize {
        self.read(Location::general(FRAME.0)) as usize
    }
}
