//! Random programs run against both the heap and a plain graph. After each step nothing reachable may be dead or
//! changed, and after a full collection everything else must be dead.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use surmise_heap::{Collection, Config, Gc};

use crate::world::{Node, World, bytes_for, slots};

/// Indices are taken modulo the number of reachable nodes, or of slots.
#[derive(Clone, Debug)]
enum Step {
    Allocate { slots: usize },
    AllocateOld { slots: usize },
    AllocateGroup { slot_counts: Vec<usize> },
    Garbage { slots: usize, count: usize },
    Store { owner: usize, slot: usize, value: Option<usize> },
    DropRoot { root: usize },
    PointInto { node: usize, offset: usize },
    Tenure { node: usize },
    DropPointers,
    Ephemeron { key: usize, value: usize },
    Collect(Collection),
}

fn step() -> impl Strategy<Value = Step> {
    let index = || 0..10_000usize;
    let small = || prop_oneof![6 => 0..8usize, 2 => 8..100usize, 1 => 100..=1022usize];
    prop_oneof![
        10 => small().prop_map(|slots| Step::Allocate { slots }),
        1 => (1023..3000usize).prop_map(|slots| Step::Allocate { slots }),
        2 => small().prop_map(|slots| Step::AllocateOld { slots }),
        1 => prop::collection::vec(0..200usize, 1..5).prop_map(|slot_counts| Step::AllocateGroup { slot_counts }),
        4 => (small(), 1..40usize).prop_map(|(slots, count)| Step::Garbage { slots, count }),
        14 => (index(), index(), prop::option::weighted(0.9, index()))
            .prop_map(|(owner, slot, value)| Step::Store { owner, slot, value }),
        10 => index().prop_map(|root| Step::DropRoot { root }),
        1 => (index(), index()).prop_map(|(node, offset)| Step::PointInto { node, offset }),
        1 => index().prop_map(|node| Step::Tenure { node }),
        1 => Just(Step::DropPointers),
        2 => (index(), index()).prop_map(|(key, value)| Step::Ephemeron { key, value }),
        3 => Just(Step::Collect(Collection::Young)),
        2 => Just(Step::Collect(Collection::StartMajor)),
        8 => (1..3000usize).prop_map(|work| Step::Collect(Collection::Step(work))),
        1 => Just(Step::Collect(Collection::Full)),
    ]
}

struct ModelNode {
    cell: Gc<Node>,
    slot_count: usize,
    edges: BTreeMap<usize, u64>,
}

struct Model {
    world: World,
    /// Every node that was not finalized yet.
    nodes: BTreeMap<u64, ModelNode>,
    roots: Vec<u64>,
    pointed_at: Vec<u64>,
    ephemerons: Vec<(u64, u64)>,
}

impl Model {
    fn track(&mut self, cell: Gc<Node>, slot_count: usize) -> u64 {
        let id = self.world.watch(cell);
        self.nodes.insert(id, ModelNode { cell, slot_count, edges: BTreeMap::new() });
        id
    }

    fn add_root(&mut self, cell: Gc<Node>, slot_count: usize) {
        let id = self.track(self.world.root(cell), slot_count);
        self.roots.push(id);
    }

    fn reachable_from(&self, seeds: &[u64]) -> BTreeSet<u64> {
        let mut reached = BTreeSet::new();
        let mut work = [&self.roots, seeds].concat();
        while let Some(id) = work.pop() {
            if reached.insert(id) {
                work.extend(self.nodes.get(&id).expect("a reachable node was finalized").edges.values());
                work.extend(self.ephemerons.iter().filter(|(key, _)| *key == id).map(|(_, value)| value));
            }
        }
        reached
    }

    /// The nodes that the conservative words touch, which include a leaf that ends where one of them points.
    fn touched(&self) -> Vec<u64> {
        let words = self.world.conservative.borrow();
        let touches = |node: &ModelNode| {
            let start = node.cell.address();
            let end = start + bytes_for(node.slot_count);
            words.iter().any(|&word| (start..end).contains(&word) || word == end && node.slot_count == 0)
        };
        self.nodes.iter().filter(|(_, node)| touches(node)).map(|(&id, _)| id).collect()
    }

    fn apply(&mut self, step: Step) {
        let live: Vec<u64> = self.reachable_from(&self.pointed_at).into_iter().collect();
        let pick = |index: usize| live[index % live.len()];
        match step {
            Step::Allocate { slots } => self.add_root(self.world.allocate(slots), slots),
            Step::AllocateOld { slots } => self.add_root(self.world.allocate_old(slots), slots),
            Step::AllocateGroup { slot_counts } => {
                for (cell, slots) in self.world.allocate_group(&slot_counts).into_iter().zip(slot_counts) {
                    self.add_root(cell, slots);
                }
            }
            Step::Garbage { slots, count } => {
                for _ in 0..count {
                    self.track(self.world.allocate(slots), slots);
                }
            }
            Step::Collect(collection) => self.world.collect(collection),
            Step::DropPointers => {
                self.pointed_at.clear();
                self.world.conservative.borrow_mut().clear();
            }
            Step::DropRoot { root } if !self.roots.is_empty() => {
                let index = root % self.roots.len();
                self.roots.remove(index);
                self.world.roots.borrow_mut().remove(index);
            }
            Step::DropRoot { .. } => {}
            _ if live.is_empty() => {}
            Step::Store { owner, slot, value } => self.store(pick(owner), slot, value.map(pick)),
            Step::PointInto { node, offset } => self.point(pick(node), |bytes| offset % bytes),
            Step::Tenure { node } => self.world.heap.tenure(self.nodes[&pick(node)].cell.header()),
            Step::Ephemeron { key, value } => {
                let (key, value) = (pick(key), pick(value));
                self.ephemerons.push((key, value));
                self.world.ephemerons.borrow_mut().push((self.nodes[&key].cell, self.nodes[&value].cell));
            }
        }
    }

    fn store(&mut self, owner: u64, slot: usize, value: Option<u64>) {
        let value_cell = value.map(|id| self.nodes[&id].cell);
        let owner = self.nodes.get_mut(&owner).expect("the owner is reachable");
        let Some(slot) = slot.checked_rem(owner.slot_count) else { return };
        self.world.store(owner.cell, slot, value_cell);
        match value {
            Some(id) => owner.edges.insert(slot, id),
            None => owner.edges.remove(&slot),
        };
    }

    fn point(&mut self, id: u64, offset: impl Fn(usize) -> usize) {
        let node = &self.nodes[&id];
        self.world.conservative.borrow_mut().push(node.cell.address() + offset(bytes_for(node.slot_count)));
        self.pointed_at.push(id);
    }

    fn check(&mut self, after_full_collection: bool) {
        for id in self.world.finalized.take() {
            self.nodes.remove(&id).expect("a node is finalized once");
        }
        for id in self.reachable_from(&self.pointed_at) {
            let node = &self.nodes[&id];
            assert_eq!((node.cell.id, slots(&node.cell).len()), (id, node.slot_count));
            let edges = slots(&node.cell).iter().enumerate().filter_map(|(index, slot)| Some((index, slot.get()?.id)));
            assert_eq!(edges.collect::<BTreeMap<_, _>>(), node.edges);
        }
        if after_full_collection {
            assert_eq!(self.nodes.keys().copied().collect::<BTreeSet<_>>(), self.reachable_from(&self.touched()));
            assert!(self.nodes.values().all(|node| node.cell.header().is_old() && node.cell.header().needs_barrier()));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_heap_agrees_with_the_model(stress in prop::option::of(1..12u32), steps in prop::collection::vec(step(), 0..400)) {
        let world = World::new(Config { stress, max_bytes: None });
        let mut model = Model { world, nodes: BTreeMap::new(), roots: vec![], pointed_at: vec![], ephemerons: vec![] };
        for step in steps {
            let full = matches!(step, Step::Collect(Collection::Full));
            model.apply(step);
            model.check(full);
        }

        model.world.roots.take();
        model.world.conservative.take();
        model.world.collect(Collection::Full);
        prop_assert_eq!(model.world.finalized.borrow().len(), model.nodes.len());
        prop_assert_eq!(model.world.heap.used_bytes(), 0);
    }
}
