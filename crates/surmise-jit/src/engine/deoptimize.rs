//! Leaving optimized code through an exit: the removed objects are built, the frames rebuilt, and the interpreter runs them.
//! Their result is the abandoned frame's.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use surmise_bytecode::Reg;
use surmise_codegen::SavedRegisters;
use surmise_vm::interpreter::{self, Activation, FrameRef, Resume};
use surmise_vm::{Closure, Context, JsResult, Throw, Value};

use super::callee::BuiltEarly;
use super::{Engine, Optimized, report};
use crate::builder::{Bet, Place, slot};
use crate::function::FunctionData;
use crate::lower::{ExitKind, FrameRecord, ObjectId, Restored, TakenExit};
use crate::speculation::Reason;

/// So many exits cost far less than compiling again. Meanwhile other rare paths show themselves, and one compilation then
/// serves them all.
const TOLERATED_EXITS: u32 = 50;

#[surmise_vm::jit_abi]
pub(super) fn on_exit(cx: &Context, address: usize, registers: &SavedRegisters) -> u64 {
    let engine = Engine::of(cx);
    let result = cx.with_stack_restored(|| {
        let Rebuilt { outermost, innermost, how, is_osr } = engine.leave(cx, address, registers)?;
        let resume = || interpreter::resume(cx, innermost, how);
        if is_osr { engine.osr.with_successor(outermost, resume) } else { resume() }
    });
    result.map_or(0, Value::bits)
}

struct Rebuilt {
    outermost: FrameRef,
    innermost: FrameRef,
    how: Resume,
    is_osr: bool,
}

/// The bets that one piece of code has lost.
#[derive(Default)]
pub(crate) struct Losses {
    exits: Cell<u32>,
    /// Each as the bits of its function, its instruction and its reason.
    bets: RefCell<Vec<(u64, u32, Reason)>>,
}

impl Losses {
    pub fn is_empty(&self) -> bool {
        self.exits.get() == 0
    }

    /// Counts an exit, and says whether it is the first for its bet.
    fn add(&self, bet: (u64, u32, Reason)) -> bool {
        self.exits.set(self.exits.get() + 1);
        let mut bets = self.bets.borrow_mut();
        let is_new = !bets.contains(&bet);
        bets.extend(is_new.then_some(bet));
        is_new
    }
}

impl Engine {
    /// All but running the frames. It is a call of its own so that what it uses is off the stack by then.
    #[inline(never)]
    fn leave(&self, cx: &Context, address: usize, registers: &SavedRegisters) -> JsResult<Rebuilt> {
        let _unrooted = cx.heap.pause();
        let code = self.registry.optimized_at(address).expect("only optimized code has exits");
        let exit = code.exits.taken((address - code.code.address()) as u32, registers);
        let objects = &mut BuiltEarly::take(cx, registers.frame_pointer());
        let how = match exit.call_result() {
            None => Resume::At,
            Some(0) if cx.termination().is_some() => return Err(Throw::pending()),
            Some(0) => Resume::After(Err(Throw::pending())),
            // SAFETY: the result of a call that stands for an instruction is a value.
            Some(bits) => Resume::After(Ok(unsafe { Value::from_bits(bits) })),
        };
        let mut rebuilder = Rebuilder { cx, exit: &exit, objects };
        let mut frames = SmallVec::<[FrameRef; 8]>::new();
        for record in exit.frames().collect::<SmallVec<[_; 8]>>().into_iter().rev() {
            frames.push(rebuilder.frame(
                record,
                code.compilation.places[record.frame as usize],
                frames.last().copied(),
            )?);
        }
        let (outermost, innermost) = (frames[0], frames[frames.len() - 1]);
        self.learn(cx, &code, &exit, outermost, innermost);
        Ok(Rebuilt { outermost, innermost, how, is_osr: code.compilation.header.is_some() })
    }

    fn learn(&self, cx: &Context, code: &Rc<Optimized>, exit: &TakenExit, outermost: FrameRef, innermost: FrameRef) {
        let (compilation, bet) = (&code.compilation, Bet::decode(exit.info.reason));
        if exit.info.kind == ExitKind::Forced {
            return cx.remark(|| report::forced_exit(code, exit));
        }
        // The next major collection frees it. Looking for its other frames at each of their exits would take quadratic time.
        if !code.is_valid.get() {
            return;
        }
        if bet.reason == Reason::UnreachedCode && !exit.info.hoisted && code.has_finished_its_loop(outermost, innermost)
        {
            return compilation.data().heat.forget_loop();
        }
        let (function, index, reason) = if exit.info.hoisted {
            (innermost.callee.code(), innermost.index(), Reason::Hoisted)
        } else {
            // A handler that was left out may be that of a function which the throwing one is inlined into.
            let holds_bet = |place: &Place| {
                bet.reason != Reason::HandlerNotCompiled || place.code.bytecode().handler_at(place.index).is_some()
            };
            let holder = compilation.inlining_chain(bet.place).find(holds_bet);
            let Place { code, index, .. } = holder.unwrap_or(compilation.places[bet.place as usize]);
            (code, index, bet.reason)
        };
        if code.losses.add((Value::from(function).bits(), index, reason)) {
            let history = &FunctionData::of(function.existing_body().expect("a compiled function has run")).history;
            history.record_site(index, reason, code.number, self.queue.begun.get());
            history.record(reason, self.options.deopts_to_disable());
            if function != compilation.function {
                compilation.data().history.record_inlined_loss();
            }
            cx.remark(|| report::lost_bet(cx, code, exit, innermost).with_field("count", history.count(reason)));
        }
        // Callers that rely on the code's summary must go at once. Where decisions are to repeat, each loss has its effect.
        let may_stay = !self.options.mode.waits_for_compiler() && code.summary_watch.get().is_none();
        if !may_stay || code.losses.exits.get() > TOLERATED_EXITS {
            self.discard(cx, std::slice::from_ref(code));
        }
    }
}

/// The cell of each removed object that has been built.
pub(super) type Objects = FxHashMap<ObjectId, Value>;

/// Collections must be paused while one exists.
pub(super) struct Rebuilder<'a> {
    pub cx: &'a Context,
    pub exit: &'a TakenExit<'a>,
    pub objects: &'a mut Objects,
}

impl Rebuilder<'_> {
    fn frame(&mut self, record: &FrameRecord, place: Place, caller: Option<FrameRef>) -> JsResult<FrameRef> {
        let slots: SmallVec<[_; 16]> =
            record.slots.iter().map(|&(slot, value)| (slot, self.bits(self.exit.slot(value)))).collect();
        let find = |wanted| slots.iter().find(|&&(slot, _)| slot == wanted).map(|&(_, bits)| bits);
        // SAFETY: it is given only the slots that hold values, which are all but the count and the vector.
        let value = |bits| unsafe { Value::from_bits(bits) };
        let listed: SmallVec<[_; 8]> = (slot::FIRST_ARGUMENT..).map_while(find).map(value).collect();
        let arguments = match find(slot::ARGUMENT_VECTOR).zip(find(slot::ARGUMENT_COUNT)) {
            // SAFETY: a call's arguments stay in place until it returns. The count is in the low half, boxed or not.
            Some((vector, count)) => unsafe {
                std::slice::from_raw_parts(vector as *const Value, count as u32 as usize)
            },
            None => &listed,
        };
        let callee = find(slot::CALLEE).and_then(|bits| value(bits).cast::<Closure>()).expect("a frame has a callee");
        debug_assert_eq!(callee.code(), place.code);
        let new_target = find(slot::NEW_TARGET).map_or(Value::UNDEFINED, value);
        let call = Activation { callee, this: Value::UNDEFINED, arguments, new_target };
        // SAFETY: collections are paused, and the record has every live register.
        let frame = unsafe { self.cx.rebuild_frame(call, place.index, caller) }?;
        for &(register, bits) in slots.iter().filter(|&&(slot, _)| slot < slot::CALLEE) {
            // SAFETY: it is what the interpreter would have had there.
            unsafe { frame.write(Reg(register as u16), value(bits)) };
        }
        Ok(frame)
    }

    pub fn bits(&mut self, value: Restored) -> u64 {
        let mut unfilled = Vec::new();
        let bits = self.reference(value, &mut unfilled);
        while let Some((id, cell)) = unfilled.pop() {
            for (index, &word) in self.exit.object(id).words.iter().enumerate() {
                let word = self.reference(self.exit.word(word), &mut unfilled);
                // SAFETY: the cell was allocated with room for these words.
                unsafe { cell.add(1 + index).write(word) };
            }
        }
        bits
    }

    /// An object is allocated first and filled later, since its words may lead back to it.
    fn reference(&mut self, value: Restored, unfilled: &mut Vec<(ObjectId, *mut u64)>) -> u64 {
        let id = match value {
            Restored::Bits(bits) => return bits,
            Restored::Object(id) => id,
        };
        let object = self.exit.object(id);
        let cell = self.objects.entry(id).or_insert_with(|| {
            // SAFETY: `bits` fills it, while collections are paused, as the removed allocation and its stores would have.
            let cell = unsafe { self.cx.allocate_words(object.header_word(), object.words.len()) };
            unfilled.push((id, cell));
            // SAFETY: the address of a cell is a value.
            unsafe { Value::from_bits(cell as u64) }
        });
        cell.bits() + u64::from(object.header.result_offset)
    }
}
