//! The state of one runtime.

mod code_cache;
mod debugger;
mod error;
mod fuel;
mod hooks;
mod jobs;
mod limits;
mod long_texts;
mod names;
mod observer;
mod realms;
mod remarks;
mod script;
mod states;

use std::cell::{Cell, OnceCell};
use std::sync::atomic::AtomicUsize;

use surmise_heap::Heap;

pub use code_cache::TextRole;
pub use debugger::{DebugFrame, Debugger};
pub use error::{ErrorData, JsResult, Throw};
pub use hooks::{Jit, Library, Trampoline};
pub use jobs::Job;
pub(crate) use limits::stack_address;
pub use limits::{Interrupter, Termination};
pub use observer::{Chore, Interruption, Observer, Search};
pub(crate) use states::States;

use crate::cache::{AllocationSites, SharedCache};
use crate::collector::Collector;
use crate::interpreter::RegisterStack;
use crate::memory::storage::Storage;
use crate::operations::NumberStrings;
use crate::shape::Shapes;
use crate::string::Atoms;
use crate::{JsString, Marker, Realm, Restore, Root, Trace, Value, Watchpoint};

#[derive(Clone, Copy, Default)]
pub struct Config {
    /// Collect every so many allocations, and verify the heap.
    pub gc_stress: Option<u32>,
    pub max_heap_bytes: Option<usize>,
    /// Scripts spend fuel.
    pub is_metered: bool,
    /// Scripts cannot make code from strings.
    pub forbids_eval: bool,
}

/// A runtime. It never moves, since generated code knows its address, and it is used by one thread at a time.
#[repr(C)]
pub struct Context {
    // What generated code uses most comes first, where offsets are short.
    /// The lowest address that the native stack may reach, or all ones to ask for an interrupt.
    pub(crate) stack_limit: AtomicUsize,
    /// The stack pointer of generated code at its latest call.
    pub exit_sp: Cell<usize>,
    pub(crate) stack: RegisterStack,
    pub(crate) native_frames: crate::stack_trace::NativeFrames,
    pub(crate) fuel: Cell<i64>,

    // Memory.
    pub heap: Heap,
    pub(crate) collector: Collector,
    pub(crate) empty_storage: Storage,

    // Keys and shapes.
    pub names: names::Names,
    pub symbols: names::Symbols,
    pub(crate) atoms: Atoms,
    pub(crate) shapes: Shapes,
    next_hash: Cell<u32>,

    // Caches, and the watchpoints that belong to no object.
    pub(crate) shared_cache: SharedCache,
    pub(crate) long_texts: long_texts::LongTexts,
    pub allocation_sites: AllocationSites,
    pub(crate) number_strings: NumberStrings,
    /// A watchpoint that never fires.
    pub always: Watchpoint,
    /// One that has fired.
    pub(crate) never: Watchpoint,
    /// It does not cover [lent](crate::ArrayBuffer::is_lent) buffers.
    pub no_buffer_detached: Watchpoint,

    // The run in progress.
    /// What the leaf form of an iterator's `next` gave.
    pub yielded: Cell<[Value; 2]>,
    exception: Cell<Option<Value>>,
    limits: limits::Limits,
    pub(crate) realms: realms::Realms,
    jobs: jobs::JobQueue,

    // The layers above.
    config: Config,
    pub(crate) library: &'static Library,
    compilers: hooks::Compilers,
    listeners: remarks::Listeners,
    states: States,
    pub(crate) checkpoints: OnceCell<Box<crate::checkpoint::Checkpoints>>,
}

impl Context {
    pub fn new(config: Config, library: &'static Library) -> Box<Context> {
        let heap = Heap::new(surmise_heap::Config { stress: config.gc_stress, max_bytes: config.max_heap_bytes });
        let always = Watchpoint::new_in(&heap);
        let mut cx = Box::new(Context {
            stack_limit: AtomicUsize::new(0),
            exit_sp: Cell::new(0),
            stack: RegisterStack::new(),
            native_frames: Default::default(),
            fuel: Cell::new(0),
            config,
            names: names::Names::UNSET,
            symbols: names::Symbols::UNSET,
            atoms: Atoms::new(),
            shapes: Shapes::new(),
            empty_storage: Storage::empty(&heap),
            shared_cache: SharedCache::default(),
            long_texts: Default::default(),
            allocation_sites: AllocationSites::default(),
            number_strings: NumberStrings::default(),
            yielded: Cell::new([Value::UNDEFINED; 2]),
            always,
            never: Watchpoint::new_in(&heap),
            no_buffer_detached: Watchpoint::new_in(&heap),
            heap,
            exception: Cell::new(None),
            limits: limits::Limits::default(),
            realms: realms::Realms::default(),
            jobs: jobs::JobQueue::default(),
            states: States::default(),
            checkpoints: OnceCell::new(),
            next_hash: Cell::new(0),
            collector: Collector::new(config.gc_stress.is_some()),
            library,
            compilers: hooks::Compilers::default(),
            listeners: remarks::Listeners::default(),
        });
        cx.never.fire(&cx);
        let unrooted = cx.heap.pause();
        let first = (names::Names::new(&cx), names::Symbols::new(&cx), Some(Realm::create(&cx)));
        drop(unrooted);
        (cx.names, cx.symbols, cx.realms.main) = first;
        cx
    }

    /// This runtime's one `T`, made on first use. It is traced at every collection, so plain `Cell`s and
    /// `RefCell`s in it need no barrier.
    #[inline]
    pub fn state<T: Root + Restore + Default + 'static>(&self) -> &T {
        self.states.get()
    }

    #[inline]
    pub fn empty_string(&self) -> JsString {
        self.names.empty.as_name().expect("the empty string is a name")
    }

    pub(crate) fn next_hash(&self) -> u32 {
        self.next_hash.set(self.next_hash.get().wrapping_add(0x9E37_79B9));
        self.next_hash.get()
    }

    pub(crate) fn states(&self) -> &States {
        &self.states
    }

    /// Drops what the latest run may have left in passing.
    pub(crate) fn forget_run(&self) {
        self.exception.set(None);
        self.yielded.set([Value::UNDEFINED; 2]);
    }

    /// Shows `save` all that a checkpoint needs from outside the heap, and says how many states there are. Every field is
    /// named, so that a new one does not compile until it has a rule.
    pub(crate) fn save_own_state(&self, save: &mut dyn FnMut(&'static str, &dyn Restore)) -> usize {
        #[rustfmt::skip]
        let Context {
            // These are idle between runs, or see `forget_run`.
            stack_limit: _, exit_sp: _, stack: _, native_frames: _, yielded: _, exception: _,
            // These are constant, or are the host's.
            empty_storage: _, names: _, symbols: _, always: _, never: _, library: _, limits: _, listeners: _, config: _,
            // No script can observe these.
            heap: _, collector: _, atoms: _, shapes: _, next_hash: _, shared_cache: _, allocation_sites: _,
            number_strings: _, long_texts: _, no_buffer_detached: _, compilers: _, checkpoints: _,
            // Each realm is a cell.
            realms: _,
            fuel, jobs, states,
        } = self;
        save("Fuel", fuel);
        save("JobQueue", jobs);
        states.save(save)
    }

    pub(crate) fn trace_own_roots(&self, marker: &mut Marker) {
        self.names.trace(marker);
        self.symbols.trace(marker);
        [self.always, self.never, self.no_buffer_detached].trace(marker);
        self.exception.trace(marker);
        self.yielded.trace(marker);
        self.jobs.trace(marker);
        self.states.trace(marker);
        for &realm in self.realms.all.borrow().iter() {
            realm.trace(marker);
            realm.states().trace(marker);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.limits.disconnect();
        self.jit().inspect(|jit| jit.shut_down());
        self.heap.finalize_all(&*self);
    }
}
