//! The register stack, which the interpreter and baseline code share. It grows upward. The collector
//! takes no word of it for a value, so temporaries need no clearing.
//!
//! ```text
//! | Frame | r0 = this | parameters | locals | temporaries | the next Frame ...
//! ```

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use surmise_bytecode::{Instr, Reg};

use crate::{Body, Closure, Context, JsResult, StackFrame, Value};

const STACK_BYTES: usize = 3 << 20;
/// Kept free past the limit, so that a deoptimization can rebuild its frames.
const RESERVE_BYTES: usize = 1 << 20;

#[repr(C)]
pub struct Frame {
    pub previous: Option<FrameRef>,
    pub callee: Closure,
    pub body: *const Body,
    /// The running instruction. It is kept current only across what can call, throw, poll or allocate.
    pub pc: *const Instr,
    pub argv: *const Value,
    pub argc: u32,
    /// The caller's register for the result, or one of the constants below.
    pub destination: u32,
    pub new_target: Value,
    /// The stack pointer of the native frame that runs this one, which orders it among other frames. Zero hides the
    /// frame, while optimized code has taken it over.
    pub native_address: usize,
}

impl Frame {
    /// The result is not wanted.
    pub const DISCARD: u32 = 1 << 16;
    /// The result goes to native code.
    pub const NATIVE: u32 = Frame::DISCARD + 1;
    /// The native address of a frame that the interpreter has yet to start on.
    pub(super) const UNSTARTED: usize = 1;
}

/// A frame that is on the register stack.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FrameRef(NonNull<Frame>);

impl std::ops::Deref for FrameRef {
    type Target = Frame;

    #[inline(always)]
    fn deref(&self) -> &Frame {
        // SAFETY: a frame is initialized when it is pushed, and references to it are not kept.
        unsafe { self.0.as_ref() }
    }
}

impl FrameRef {
    #[inline(always)]
    pub fn registers(self) -> *mut Value {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    fn place(self, register: Reg) -> *mut Value {
        assert!(register.0 < self.body().bytecode.register_count);
        self.registers().wrapping_add(register.index())
    }

    /// # Safety
    /// The register must be live at the frame's instruction.
    pub unsafe fn read(self, register: Reg) -> Value {
        // SAFETY: the register lies in the frame, and a live one holds a value.
        unsafe { self.place(register).read() }
    }

    /// # Safety
    /// The value must be of the kind that the bytecode expects there.
    pub unsafe fn write(self, register: Reg, value: Value) {
        // SAFETY: the register lies in the frame.
        unsafe { self.place(register).write(value) }
    }

    /// Whatever a register holds.
    pub(crate) fn word(self, register: Reg) -> usize {
        // SAFETY: the register lies in the frame. The read is volatile because it may never have been written.
        unsafe { self.place(register).cast::<usize>().read_volatile() }
    }

    // The next three are for the operands of the running instruction, and so stay within the interpreter.

    #[inline(always)]
    pub(super) fn get(self, register: Reg) -> Value {
        // SAFETY: register numbers come from the bytecode that sized the frame, which writes one before it reads it.
        unsafe { self.registers().add(register.index()).read() }
    }

    #[inline(always)]
    pub(super) fn set(self, register: Reg, value: Value) {
        // SAFETY: as above.
        unsafe { self.registers().add(register.index()).write(value) }
    }

    #[inline(always)]
    pub(super) fn range<'a>(self, first: Reg, count: u16) -> &'a [Value] {
        // SAFETY: as above. The bytecode leaves the registers alone while they are a call's arguments.
        unsafe { std::slice::from_raw_parts(self.registers().add(first.index()), count.into()) }
    }

    #[inline(always)]
    pub(crate) fn arguments<'a>(self) -> &'a [Value] {
        // SAFETY: the calling convention keeps them in place until the frame returns.
        unsafe { std::slice::from_raw_parts(self.argv, self.argc as usize) }
    }

    #[inline(always)]
    pub fn body<'a>(self) -> &'a Body {
        // SAFETY: the frame's callee keeps the body alive.
        unsafe { &*self.body }
    }

    /// The index of the running instruction.
    #[inline]
    pub fn index(self) -> u32 {
        self.body().index_of(self.pc)
    }

    #[inline(always)]
    pub(super) fn set_pc(self, pc: *const Instr) {
        // SAFETY: the frame is on the stack.
        unsafe { (*self.0.as_ptr()).pc = pc };
    }

    pub(super) fn set_index(self, index: u32) {
        self.set_pc(&self.body().bytecode.instrs[index as usize]);
    }

    pub fn is_hidden(self) -> bool {
        self.native_address == 0
    }

    /// Leaves the frame out of stack traces and collections.
    ///
    /// # Safety
    /// Optimized code must run the rest of it.
    pub unsafe fn hide(self) {
        self.set_native_address(0);
    }

    pub(super) fn set_native_address(self, address: usize) {
        // SAFETY: the frame is on the stack.
        unsafe { (*self.0.as_ptr()).native_address = address };
    }

    /// The words `body`, `pc` and `native_address`, which a signal handler may find half written.
    pub(crate) fn glimpse(self) -> [usize; 3] {
        use std::mem::offset_of;
        [offset_of!(Frame, body), offset_of!(Frame, pc), offset_of!(Frame, native_address)]
            // SAFETY: a frame lies within the register stack, whose memory stays allocated.
            .map(|offset| unsafe { self.0.byte_add(offset).cast::<usize>().read_volatile() })
    }

    pub(crate) fn describe(self) -> Option<StackFrame> {
        (!self.is_hidden())
            .then(|| StackFrame::of_any_code(self.callee.code(), self.index(), self.native_address, false))?
    }
}

#[repr(C)]
pub(crate) struct RegisterStack {
    pub(crate) frame: Cell<Option<FrameRef>>,
    pub(crate) top: Cell<*mut u8>,
    pub(crate) limit: *mut u8,
    memory: NonNull<[MaybeUninit<u64>]>,
}

impl RegisterStack {
    pub fn new() -> RegisterStack {
        let memory = NonNull::from(Box::leak(Box::new_uninit_slice((STACK_BYTES + RESERVE_BYTES) / 8)));
        let base = memory.as_ptr().cast::<u8>();
        RegisterStack { frame: Cell::new(None), top: Cell::new(base), limit: base.wrapping_add(STACK_BYTES), memory }
    }

    pub fn used_words(&self) -> impl Iterator<Item = usize> {
        let addresses =
            (self.memory.as_ptr().cast::<u8>() as usize..self.top.get() as usize).step_by(size_of::<usize>());
        // SAFETY: the words are within the allocation. The read is volatile because some were never written.
        addresses.map(|address| unsafe { (address as *const usize).read_volatile() })
    }

    /// Innermost first.
    pub fn frames(&self) -> impl Iterator<Item = FrameRef> {
        std::iter::successors(self.frame.get(), |frame| frame.previous)
    }

    #[inline(always)]
    pub fn pop(&self, frame: FrameRef) {
        self.frame.set(frame.previous);
        self.top.set(frame.0.as_ptr().cast());
    }
}

impl Drop for RegisterStack {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box.
        drop(unsafe { Box::from_raw(self.memory.as_ptr()) });
    }
}

/// What a call passes to a closure.
#[derive(Clone, Copy)]
pub struct Activation<'a> {
    pub callee: Closure,
    pub this: Value,
    pub arguments: &'a [Value],
    pub new_target: Value,
}

impl Context {
    /// `None` if the frame would pass the limit by more than `slack` bytes.
    #[inline(always)]
    pub(super) fn push_frame(
        &self,
        body: &Body,
        call: Activation,
        destination: u32,
        native_address: usize,
        slack: usize,
    ) -> Option<FrameRef> {
        let place = self.stack.top.get();
        let end = place.wrapping_add(body.frame_bytes as usize);
        if end > self.stack.limit.wrapping_add(slack) {
            return None;
        }
        let Activation { callee, this, arguments, new_target } = call;
        let (argv, argc, previous) = (arguments.as_ptr(), arguments.len() as u32, self.stack.frame.get());
        // SAFETY: the frame and its registers fit. The writes are volatile only to keep loops of a few
        // words from becoming calls.
        let frame = unsafe {
            let frame = FrameRef(NonNull::new_unchecked(place.cast()));
            frame.0.write(Frame {
                previous,
                callee,
                body,
                pc: body.instrs,
                argv,
                argc,
                destination,
                new_target,
                native_address,
            });
            let registers = frame.registers();
            registers.write(this);
            let given = argc.min(body.parameter_count) as usize;
            (0..given).for_each(|index| registers.add(index + 1).write_volatile(argv.add(index).read()));
            (given + 1..body.local_count as usize)
                .for_each(|index| registers.add(index).write_volatile(Value::UNDEFINED));
            frame
        };
        self.stack.frame.set(Some(frame));
        self.stack.top.set(end);
        Some(frame)
    }

    /// Pushes a frame that optimized code was running, stopped at `index`. The first of a group has no
    /// `caller`, and its arguments must stay in place; those of the others are copied. The group goes to [`super::resume`].
    ///
    /// # Safety
    /// Before anything can collect, the registers that are live at `index` must be written.
    pub unsafe fn rebuild_frame(&self, call: Activation, index: u32, caller: Option<FrameRef>) -> JsResult<FrameRef> {
        let (top, body) = (self.stack.top.get(), call.callee.as_code().body(self)?);
        let bytes = if caller.is_some() { size_of_val(call.arguments) } else { 0 };
        let destination = caller.map_or(Frame::NATIVE, |caller| {
            caller.body().bytecode.instrs[caller.index() as usize]
                .def()
                .map_or(Frame::DISCARD, |register| register.0.into())
        });
        if top.wrapping_add(bytes + body.frame_bytes as usize) > self.stack.limit.wrapping_add(RESERVE_BYTES) {
            return Err(self.stack_overflow());
        }
        let arguments = match caller {
            None => call.arguments,
            // SAFETY: the copy fits, as just checked.
            Some(_) => unsafe {
                top.cast::<Value>().copy_from_nonoverlapping(call.arguments.as_ptr(), call.arguments.len());
                std::slice::from_raw_parts(top.cast(), call.arguments.len())
            },
        };
        self.stack.top.set(top.wrapping_add(bytes));
        let frame = self
            .push_frame(body, Activation { arguments, ..call }, destination, Frame::UNSTARTED, RESERVE_BYTES)
            .ok_or_else(|| self.stack_overflow())?;
        frame.set_index(index);
        Ok(frame)
    }

    /// Runs `run`, and then drops whatever it left on the register stack.
    pub fn with_stack_restored<R>(&self, run: impl FnOnce() -> R) -> R {
        let (frame, top) = (self.stack.frame.get(), self.stack.top.get());
        let result = run();
        self.stack.frame.set(frame);
        self.stack.top.set(top);
        result
    }
}
