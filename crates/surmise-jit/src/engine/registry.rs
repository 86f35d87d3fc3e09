//! All of a runtime's generated code, by address and by the watchpoints that it depends on.
//!
//! The registry keeps no cell alive. Code leaves it when its function dies, or when it was discarded and no frame is left
//! in it.

use std::any::Any;
use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use surmise_codegen::{CallSites, MachineCode};
use surmise_collections::OrderedMap;
use surmise_vm::{Context, StackFrame, Value, Watchpoint};

use super::Optimized;

/// Installed code of any tier.
pub(crate) trait Resident: Any {
    fn code(&self) -> &MachineCode;

    fn call_sites(&self) -> &CallSites;

    fn function(&self) -> surmise_vm::Code;

    /// Innermost first. They are exact only while the runtime has an observer.
    fn frames_at(&self, offset: u32) -> Vec<StackFrame>;

    fn watchpoints(&self) -> Vec<Watchpoint> {
        Vec::new()
    }

    /// About how much memory it owns beside its code and call sites.
    fn table_bytes(&self) -> usize {
        0
    }
}

fn counted_bytes(resident: &dyn Resident) -> usize {
    resident.code().footprint() + size_of_val(resident.call_sites().as_slice()) + resident.table_bytes()
}

fn is_optimized(resident: &dyn Resident) -> bool {
    (resident as &dyn Any).is::<Optimized>()
}

/// A watchpoint's identity, which stays usable while the watchpoint is being freed.
fn key(watchpoint: Watchpoint) -> u64 {
    Value::from(watchpoint).bits()
}

#[derive(Default)]
pub(crate) struct Residents(OrderedMap<usize, Rc<dyn Resident>>);

impl Residents {
    pub fn all(&self) -> Vec<Rc<dyn Resident>> {
        self.0.iter().map(|(_, resident)| resident.clone()).collect()
    }

    /// The code that holds `address`, given that some does.
    pub fn find(&self, address: usize) -> Option<&Rc<dyn Resident>> {
        self.0.range(0..=address).next_back().map(|(_, resident)| resident)
    }
}

#[derive(Default)]
pub(crate) struct Registry {
    residents: RefCell<Residents>,
    /// Pairs of a watchpoint and the address of code that depends on it.
    dependencies: RefCell<OrderedMap<(u64, u64), ()>>,
    /// How many of the residents are optimized code.
    pub optimized_count: Cell<u32>,
}

impl Registry {
    pub fn add(&self, cx: &Context, resident: Rc<dyn Resident>) {
        let address = resident.code().address();
        for watchpoint in resident.watchpoints() {
            watchpoint.add_code_dependency();
            self.dependencies.borrow_mut().insert((key(watchpoint), address as u64), ());
        }
        self.optimized_count.update(|count| count + u32::from(is_optimized(&*resident)));
        cx.heap.add_external(counted_bytes(&*resident));
        self.residents.borrow_mut().0.insert(address, resident);
    }

    pub fn remove(&self, cx: &Context, resident: &dyn Resident) {
        let address = resident.code().address();
        for watchpoint in resident.watchpoints() {
            self.dependencies.borrow_mut().remove((key(watchpoint), address as u64));
        }
        self.optimized_count.update(|count| count - u32::from(is_optimized(resident)));
        cx.heap.remove_external(counted_bytes(resident));
        self.residents.borrow_mut().0.remove(address);
    }

    pub fn residents(&self) -> Ref<'_, Residents> {
        self.residents.borrow()
    }

    pub fn optimized_at(&self, address: usize) -> Option<Rc<Optimized>> {
        (self.residents().find(address)?.clone() as Rc<dyn Any>).downcast().ok()
    }

    pub fn dependents(&self, watchpoint: Watchpoint) -> Vec<Rc<Optimized>> {
        let (key, dependencies) = (key(watchpoint), self.dependencies.borrow());
        dependencies
            .range((key, 0)..=(key, u64::MAX))
            .filter_map(|((_, address), ())| self.optimized_at(address as usize))
            .collect()
    }
}
