//! The words of the stacks that the program may still read, which are a major collection's roots.
//!
//! A frame may last for weeks. If it kept one node that has left a queue, it would keep every later node too. So frames of
//! JavaScript are scanned by liveness: that of the bytecode on the register stack, and stack maps in optimized code.
//!
//! Frames of Rust code have no maps, and are scanned whole. But most of those that last are mere glue between two frames
//! of JavaScript, and hold nothing of their own: the interpreter's loop, the move to a higher tier, the deoptimizer.
//! Any other Rust code calls JavaScript through [`crate::Object::enter`], which sets a mark, as the collector does. So the
//! frames that count lie between a mark and the next frame of JavaScript above it.
//!
//! ```text
//! | host ... mark | glue | interpreter | built-in ... mark | glue | optimized | optimized | helper ... mark | collector
//!   ^^^^^^^^^^^^^                        ^^^^^^^^^^^^^^^^^                                  ^^^^^^^^^^^^^^^   scanned whole
//! ```

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use surmise_bytecode::{Instr, Liveness, Reg};
use surmise_collections::sort_addresses;
use surmise_heap::NativeStack;

use crate::interpreter::{Frame, FrameRef};
use crate::{Body, Closure, Context, Value};

/// A frame of generated code that is waiting for a call to return.
#[derive(Default)]
pub struct MachineFrame {
    pub stack_pointer: usize,
    /// The addresses of the registers that it has saved, and of its live spill slots.
    pub live_slots: Vec<usize>,
    /// The addresses of the arguments that it has passed on the stack.
    pub arguments: Range<usize>,
    /// The constants that it needs, unless its code is a root.
    pub constants: Vec<usize>,
}

pub(super) fn live_words(cx: &Context, stack: &NativeStack, words: &mut Vec<usize>) {
    let machine_frames = cx.jit().map_or_else(Vec::new, |jit| jit.machine_frames(cx, cx.collector.is_stressed));
    let frames: Vec<FrameRef> = cx.stack.frames().collect();

    let mut boundaries: Vec<usize> = machine_frames.iter().map(|frame| frame.stack_pointer).collect();
    boundaries.extend(frames.iter().map(|frame| frame.native_address));
    boundaries.push(stack.extent().end);
    sort_addresses(&mut boundaries);
    // The frames of JavaScript that are calling Rust code.
    let mut rust_callers: Vec<usize> = Vec::new();
    for mark in stack.marks() {
        let end = boundaries[boundaries.partition_point(|&boundary| boundary <= mark)];
        if rust_callers.last() != Some(&end) {
            words.extend(stack.words(mark..end));
            rust_callers.push(end);
        }
    }

    let first_of_machine_frames = words.len();
    for frame in &machine_frames {
        words.extend(frame.live_slots.iter().flat_map(|&slot| stack.words(slot..slot + size_of::<usize>())));
        words.extend(&frame.constants);
    }
    // Optimized code that has taken a frame over is given its registers, and drops that pointer once it has read them.
    let machine_words: FxHashSet<usize> = words[first_of_machine_frames..].iter().copied().collect();
    // At its start, a frame may yet be handed to optimized code, which reads the arguments afresh. Once it has been,
    // that code points at them for as long as it needs them, as it does after any other call.
    let may_be_handed_over = |frame: &FrameRef| frame.index() == 0 && !frame.is_hidden();
    for frame in frames.iter().filter(|frame| frame.body().bytecode.reads_arguments || may_be_handed_over(frame)) {
        words.push(frame.argv as usize);
        words.extend(frame.arguments().iter().map(|value| value.bits() as usize));
    }

    // A callee that has taken its parameters has no more use for its arguments, and then nothing points at them.
    let mut pointers = words.clone();
    sort_addresses(&mut pointers);
    let is_pointed_at = |area: &Range<usize>| {
        pointers.get(pointers.partition_point(|&word| word < area.start)).is_some_and(|&word| word < area.end)
    };
    for frame in &machine_frames {
        if rust_callers.binary_search(&frame.stack_pointer).is_ok() || is_pointed_at(&frame.arguments) {
            words.extend(stack.words(frame.arguments.clone()));
        }
    }

    let liveness = liveness_of(&frames);
    let innermost_machine_frame = machine_frames.first().map_or(usize::MAX, |frame| frame.stack_pointer);
    for (depth, &frame) in frames.iter().enumerate() {
        words.extend([Value::from(frame.callee), frame.new_target].map(|value| value.bits() as usize));
        let mut is_live = vec![false; frame.body().bytecode.register_count.into()];
        if frame.is_hidden() {
            is_live.fill(machine_words.contains(&(frame.registers() as usize)));
        } else {
            let inner = depth.checked_sub(1).map(|inner| frames[inner]);
            let has_inner_frame = inner.is_some() || innermost_machine_frame < frame.native_address;
            // A frame that the deoptimizer has rebuilt beneath an inlined one never had its operands.
            let returns_directly = inner.is_some_and(|inner| inner.destination != Frame::NATIVE);
            let call = CallOperands::of(frame);
            let calls_closure = |call: &CallOperands| {
                is_live[call.callee.index()] = true;
                // SAFETY: the frame has made this call itself, and the register has been kept ever since.
                unsafe { frame.read(call.callee) }.cast::<Closure>().is_some()
            };
            let has_called = returns_directly || has_inner_frame && call.as_ref().is_some_and(calls_closure);
            let needs_operands = !has_called || call.is_some_and(|call| is_pointed_at(&call.arguments));
            mark_live(frame, &liveness[&frame.body], needs_operands, &mut is_live);
        }
        for register in frame.body().bytecode.debug.iter().flat_map(|info| info.registers) {
            is_live[register.index()] = true;
        }
        for (register, is_live) in (0..).map(Reg).zip(is_live) {
            if is_live {
                words.push(frame.word(register));
            } else if cx.collector.is_stressed {
                // SAFETY: no instruction reads the register before one has written it.
                unsafe { frame.write(register, Value::UNDEFINED) };
            }
        }
    }
}

/// For each body on the register stack, what is live before and after the instructions that its frames stand on.
fn liveness_of(frames: &[FrameRef]) -> FxHashMap<*const Body, Liveness> {
    let mut places: FxHashMap<*const Body, (FrameRef, Vec<u32>)> = FxHashMap::default();
    for &frame in frames.iter().filter(|frame| !frame.is_hidden()) {
        let (_, indices) = places.entry(frame.body).or_insert((frame, Vec::new()));
        indices.push(frame.index());
        indices.extend(Some(frame.index() + 1).filter(|&next| (next as usize) < frame.body().bytecode.instrs.len()));
    }
    places.into_iter().map(|(body, (frame, indices))| (body, Liveness::at(&frame.body().bytecode, &indices))).collect()
}

struct CallOperands {
    callee: Reg,
    /// Their addresses.
    arguments: Range<usize>,
}

impl CallOperands {
    /// Those of the instruction that the frame stands on.
    fn of(frame: FrameRef) -> Option<CallOperands> {
        let (Instr::Call { callee, first, count, .. }
        | Instr::CallPlain { callee, first, count, .. }
        | Instr::Construct { callee, first, count, .. }) = frame.body().bytecode.instrs[frame.index() as usize]
        else {
            return None;
        };
        let start = frame.registers().wrapping_add(first.index()) as usize;
        Some(CallOperands { callee, arguments: start..start + usize::from(count) * size_of::<Value>() })
    }
}

fn mark_live(frame: FrameRef, liveness: &Liveness, needs_operands: bool, is_live: &mut [bool]) {
    let (bytecode, index) = (&frame.body().bytecode, frame.index());
    if needs_operands {
        return liveness.before(index).iter().for_each(|register| is_live[register.index()] = true);
    }
    let result = bytecode.instrs[index as usize].def();
    let on_return = liveness.before(index + 1).iter().filter(|&register| Some(register) != result);
    let on_throw = bytecode.handler_at(index).into_iter().flat_map(|handler| liveness.before(handler.0).iter());
    on_return.chain(on_throw).for_each(|register| is_live[register.index()] = true);
}
