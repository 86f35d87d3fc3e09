//! The state of one runtime.

mod error;
mod hooks;
mod jobs;
mod limits;
mod names;
mod observer;
mod remarks;
mod script;
mod stack_trace;
mod states;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;

use surmise_heap::{Footprint, Gc, Header, Heap};

pub use error::{ErrorData, JsResult, Throw};
pub use hooks::{Jit, Library, Trampoline};
pub use jobs::Job;
pub(crate) use limits::stack_address;
pub use limits::{Interrupter, Termination};
pub use observer::{Interruption, Observer};
pub use stack_trace::StackFrame;
pub(crate) use states::States;

use crate::cache::{AllocationSites, SharedCache};
use crate::interpreter::RegisterStack;
use crate::memory::WeakHolders;
use crate::memory::storage::Storage;
use crate::operations::NumberStrings;
use crate::shape::Shapes;
use crate::string::Atoms;
use crate::{JsString, Marker, Realm, Root, Trace, Value, Watchpoint};

#[derive(Clone, Copy, Default)]
pub struct Config {
    /// Collect every so many allocations, and verify the heap.
    pub gc_stress: Option<u32>,
    pub max_heap_bytes: Option<usize>,
}

/// A runtime. It never moves, since generated code knows its address, and it is used by one thread at a time.
#[repr(C)]
pub struct Context {
    /// The lowest address that the native stack may reach, or all ones to ask for an interrupt.
    pub(crate) stack_limit: AtomicUsize,
    /// The stack pointer of generated code at its latest call.
    pub exit_sp: Cell<usize>,
    pub(crate) stack: RegisterStack,
    pub heap: Heap,
    pub names: names::Names,
    pub symbols: names::Symbols,
    pub(crate) atoms: Atoms,
    pub(crate) shapes: Shapes,
    pub(crate) empty_storage: Storage,
    pub(crate) shared_cache: SharedCache,
    pub allocation_sites: AllocationSites,
    pub(crate) number_strings: NumberStrings,
    /// A watchpoint that never fires.
    pub always: Watchpoint,
    /// One that has fired.
    pub(crate) never: Watchpoint,
    pub no_buffer_detached: Watchpoint,
    /// What a [`LeafStepFn`](crate::LeafStepFn) gave.
    pub yielded: Cell<[Value; 2]>,

    exception: Cell<Option<Value>>,
    limits: limits::Limits,
    /// Realms live as long as their runtime.
    pub(crate) realms: RefCell<Vec<Realm>>,
    main_realm: Option<Realm>,
    has_many_realms: Cell<bool>,
    /// With many realms: the one that native code last entered, and how deep the native stack then was.
    native_realm: Cell<Option<(Realm, usize)>>,
    jobs: RefCell<VecDeque<Job>>,
    jobs_footprint: Footprint,
    states: States,
    next_hash: Cell<u32>,

    pub(crate) tenuring: RefCell<Vec<Gc<Header>>>,
    pub(crate) weak_holders: WeakHolders,
    pub(crate) is_collecting: Cell<bool>,

    pub(crate) library: &'static Library,
    jit: OnceCell<Box<dyn Jit>>,
    trampoline: Cell<Option<Trampoline>>,
    listeners: remarks::Listeners,
}

impl Context {
    pub fn new(config: Config, library: &'static Library) -> Box<Context> {
        let heap = Heap::new(surmise_heap::Config { stress: config.gc_stress, max_bytes: config.max_heap_bytes });
        let always = Watchpoint::new_in(&heap);
        let mut cx = Box::new(Context {
            stack_limit: AtomicUsize::new(0),
            exit_sp: Cell::new(0),
            stack: RegisterStack::new(),
            names: names::Names::UNSET,
            symbols: names::Symbols::UNSET,
            atoms: Atoms::new(),
            shapes: Shapes::new(),
            empty_storage: Storage::empty(&heap),
            shared_cache: SharedCache::default(),
            allocation_sites: AllocationSites::default(),
            number_strings: NumberStrings::default(),
            yielded: Cell::new([Value::UNDEFINED; 2]),
            always,
            never: Watchpoint::new_in(&heap),
            no_buffer_detached: Watchpoint::new_in(&heap),
            heap,
            exception: Cell::new(None),
            limits: limits::Limits::default(),
            realms: RefCell::default(),
            main_realm: None,
            has_many_realms: Cell::new(false),
            native_realm: Cell::new(None),
            jobs: RefCell::default(),
            jobs_footprint: Footprint::default(),
            states: States::default(),
            next_hash: Cell::new(0),
            tenuring: RefCell::default(),
            weak_holders: WeakHolders::default(),
            is_collecting: Cell::new(false),
            library,
            jit: OnceCell::new(),
            trampoline: Cell::new(None),
            listeners: remarks::Listeners::default(),
        });
        cx.never.fire(&cx);
        let unrooted = cx.heap.pause();
        let first = (names::Names::new(&cx), names::Symbols::new(&cx), Some(Realm::create(&cx)));
        drop(unrooted);
        (cx.names, cx.symbols, cx.main_realm) = first;
        cx
    }

    pub fn main_realm(&self) -> Realm {
        self.main_realm.expect("the constructor makes a realm")
    }

    /// The realm of the running function. Nothing tracks it while there is only one.
    #[inline(always)]
    pub fn realm(&self) -> Realm {
        if self.has_many_realms.get() { self.find_realm(0) } else { self.main_realm() }
    }

    /// The realm of whatever called the running JavaScript function.
    pub(crate) fn caller_realm(&self) -> Realm {
        self.find_realm(1)
    }

    #[cold]
    fn find_realm(&self, skipped_frames: usize) -> Realm {
        let frames = self.stack_trace(skipped_frames + 1);
        let script = frames.get(skipped_frames).map(|frame| (frame.code.realm(), frame.native_address));
        let innermost = [script, self.native_realm.get()].into_iter().flatten().min_by_key(|&(_, address)| address);
        innermost.map_or(self.main_realm(), |(realm, _)| realm)
    }

    pub fn create_realm(&self) -> Realm {
        self.has_many_realms.set(true);
        Realm::create(self)
    }

    #[inline(always)]
    pub fn in_realm<R>(&self, realm: Realm, run: impl FnOnce() -> R) -> R {
        if self.has_many_realms.get() { self.switch_realm(realm, run) } else { run() }
    }

    #[cold]
    #[inline(never)]
    fn switch_realm<R>(&self, realm: Realm, run: impl FnOnce() -> R) -> R {
        let outer = self.native_realm.replace(Some((realm, limits::stack_address())));
        let result = limits::in_own_frame(run);
        self.native_realm.set(outer);
        result
    }

    /// This runtime's one `T`, made on first use. It is traced at every collection, so plain `Cell`s and
    /// `RefCell`s in it need no barrier.
    #[inline]
    pub fn state<T: Root + Default + 'static>(&self) -> &T {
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

    pub(crate) fn trace_own_roots(&self, marker: &mut Marker) {
        self.names.trace(marker);
        self.symbols.trace(marker);
        [self.always, self.never, self.no_buffer_detached].trace(marker);
        self.exception.trace(marker);
        self.yielded.trace(marker);
        self.jobs.trace(marker);
        self.states.trace(marker);
        for &realm in self.realms.borrow().iter() {
            realm.trace(marker);
            realm.trace_states(marker);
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
