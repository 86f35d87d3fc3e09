//! The baseline compiler: one pass that writes a template of machine code for each instruction.
//!
//! Baseline code keeps every value in the interpreter's frame and records the same feedback, so either can take
//! over from the other without translation. It never deoptimizes, and is never patched.
//!
//! A template is chosen by the feedback that exists when the function is compiled. What a site has already seen
//! needs no recording again, so those cases go inline, with their shapes and offsets as immediates. Any other case
//! calls a function of [`surmise_vm::interpreter::entries`], which executes the site's caches as data and records
//! what is new. A site that has never run costs only that call.

mod arithmetic;
mod calls;
mod compiler;
mod conditions;
mod control;
mod elements;
mod properties;
mod values;
mod variables;

use surmise_codegen::{CallSites, CodeMemory};
use surmise_collections::sort_by_number;
use surmise_vm::interpreter::FrameRef;
use surmise_vm::{CallEntry, Code, Context, JsResult, StackFrame, Value, jit_call};

use compiler::Compiler;

/// The machine code of one function. It refers to that function's body, and must not be run once that is gone.
pub struct BaselineCode {
    code: surmise_codegen::MachineCode,
    call_sites: CallSites,
    instruction_size: usize,
    /// The offset of the entry that takes over the innermost frame, and goes on at the address in its `argv`.
    takeover: u32,
    /// The instruction index and the offset of the start and of each loop header, in order.
    landings: Box<[(u32, u32)]>,
    pub(crate) function: Code,
    /// While the runtime has an observer: the offsets at which an instruction's code starts, with its index, in order.
    starts: Box<[(u32, u32)]>,
}

/// `None` if the function has never been called, or if there is no memory for code.
pub fn compile(cx: &Context, code: Code, memory: &CodeMemory) -> Option<BaselineCode> {
    let output = Compiler::new(cx, code.existing_body()?).compile();
    let assembly = &output.assembly;
    let mut starts: Box<[_]> = output.starts.iter().map(|&(label, index)| (assembly.offset_of(label), index)).collect();
    sort_by_number(&mut starts, |&(offset, index)| u64::from(offset) << 32 | u64::from(index));
    Some(BaselineCode {
        function: code,
        starts,
        code: memory.install(&assembly.bytes).ok()?,
        call_sites: CallSites::uniform(control::NATIVE_FRAME_BYTES),
        instruction_size: assembly.instruction_size,
        takeover: assembly.offset_of(output.takeover),
        landings: output.landings.iter().map(|&(index, label)| (index, assembly.offset_of(label))).collect(),
    })
}

impl BaselineCode {
    pub fn entry(&self) -> CallEntry {
        self.entry_at(0)
    }

    fn entry_at(&self, offset: u32) -> CallEntry {
        // SAFETY: both entries follow the calling convention.
        unsafe { std::mem::transmute::<*const u8, CallEntry>(self.code.as_ptr().add(offset as usize)) }
    }

    /// Runs the innermost frame, which is this function's, from its start or a loop header to its end.
    /// The frame stays pushed.
    pub fn run(&self, cx: &Context, frame: FrameRef) -> JsResult<Value> {
        let landing = self.landings.binary_search_by_key(&frame.index(), |&(index, _)| index);
        let (_, offset) = self.landings[landing.expect("the frame stands at its start or on a loop header")];
        let (target, nothing) = (self.code.as_ptr().wrapping_add(offset as usize).cast(), Value::UNDEFINED);
        cx.check_stack()?;
        // SAFETY: that entry reads nothing but the innermost frame and `target`, which expects such a frame.
        cx.with_stack_restored(|| unsafe {
            jit_call!(
                cx.trampoline(),
                cx,
                *frame.callee,
                nothing,
                target,
                0,
                nothing,
                self.entry_at(self.takeover),
                &mut 0
            )
        })
    }

    pub fn code(&self) -> &surmise_codegen::MachineCode {
        &self.code
    }

    /// The frame that the code at `offset` stands for.
    pub fn frame_at(&self, offset: u32) -> Option<StackFrame> {
        let before = &self.starts[..self.starts.partition_point(|&(start, _)| start <= offset)];
        StackFrame::of_any_code(self.function, before.last().map_or(0, |&(_, index)| index), 0, false)
    }

    /// How many bytes of the code are instructions.
    pub fn instruction_size(&self) -> usize {
        self.instruction_size
    }

    pub fn call_sites(&self) -> &CallSites {
        &self.call_sites
    }
}
