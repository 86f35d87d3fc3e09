//! What the model cannot see: cost, triggers, limits, the native stack, and the failures that stress mode must raise.

use std::hint::black_box;

use surmise_heap::{Collection, Config, Gc, Header, stack_bounds};

use crate::world::{Node, World, bytes_for, slots};

const MEGABYTE: usize = 1 << 20;
const STRESS: Config = Config { stress: Some(1), max_bytes: None };

/// Prepends nodes of 64 bytes to the list that hangs from `anchor`.
fn grow_list(world: &World, anchor: Gc<Node>, bytes: usize) {
    for _ in 0..bytes / bytes_for(6) {
        let node = world.allocate(6);
        world.store(node, 0, slots(&anchor)[0].get());
        world.store(anchor, 0, Some(node));
    }
}

fn churn(world: &World, slots: usize, bytes: usize) {
    for _ in 0..bytes / bytes_for(slots) {
        world.allocate(slots);
    }
}

#[test]
fn the_header_has_the_layout_that_generated_code_assumes() {
    let bytes = Header::word(0x0101_0101, 7, 0x202 * 8).to_ne_bytes();
    assert_eq!(bytes, [1, 1, 1, 1, 7, 0, 2, 2]);
    assert_eq!((Header::SHAPE_OFFSET, Header::KIND_OFFSET, Header::GC_OFFSET), (0, 4, 5));
}

#[test]
fn a_young_collection_traces_only_survivors_and_what_the_barrier_saw() {
    let world = World::new(Config::default());
    let anchor = world.root(world.allocate(1));
    let array = world.root(world.allocate(100_000));
    grow_list(&world, anchor, 4 * MEGABYTE);
    world.collect(Collection::Full);

    world.traced_cells.set(0);
    world.traced_range_bytes.set(0);
    grow_list(&world, anchor, bytes_for(6));
    world.store(array, 1000, Some(world.allocate(1)));
    world.store(array, 90_000, Some(world.allocate(1)));
    world.collect(Collection::Young);
    assert_eq!((world.traced_cells.get(), world.traced_range_bytes.get()), (4, 2 * 512));
}

#[test]
fn garbage_of_every_size_runs_in_bounded_memory_without_major_collections() {
    for slots in [2, 40, 700, 5000] {
        let world = World::new(Config::default());
        churn(&world, slots, 100 * MEGABYTE);
        let stats = world.heap.stats();
        assert!(stats.resident_bytes < 12 * MEGABYTE && stats.major_collections == 0, "{slots} slots: {stats:?}");
    }
}

#[test]
fn the_memory_of_survivors_goes_back_when_they_die() {
    let world = World::new(Config::default());
    assert_eq!(world.heap.stats().resident_bytes, 0);
    let anchor = world.root(world.allocate(1));
    for _ in 0..2 {
        grow_list(&world, anchor, 128 * MEGABYTE);
        let stats = world.heap.stats();
        assert!(stats.resident_bytes > 128 * MEGABYTE && stats.major_collections > 0, "{stats:?}");

        world.store(anchor, 0, None);
        world.collect(Collection::Full);
        assert!(world.heap.stats().resident_bytes < 50 * MEGABYTE, "{:?}", world.heap.stats());
    }
}

#[test]
fn stores_of_unmarked_cells_bring_a_young_collection_forward() {
    const SLOTS: usize = 1 << 19;
    let world = World::new(Config::default());
    let (anchor, table) = (world.root(world.allocate(1)), world.root(world.allocate(SLOTS)));
    let last = world.allocate(1);
    world.store(anchor, 0, Some(last));
    // Marking has the whole list to go through before it comes to this cell.
    grow_list(&world, anchor, 64 * MEGABYTE);
    world.collect(Collection::Full);
    world.collect(Collection::StartMajor);
    (0..SLOTS).for_each(|index| world.store(table, index, Some(last)));
    let before = world.heap.stats().young_collections;
    world.collect(Collection::Step(1));
    assert!(world.heap.is_collecting() && world.heap.stats().young_collections == before + 1);
}

#[test]
fn a_chain_of_ephemerons_with_large_keys_survives() {
    let world = World::new(Config::default());
    let mut key = world.root(world.allocate(0));
    for _ in 0..4 {
        let value = world.allocate(2000);
        world.watch(value);
        world.ephemerons.borrow_mut().insert(0, (key, value));
        key = value;
    }
    world.collect(Collection::Full);
    assert!(world.finalized.borrow().is_empty());
}

#[test]
fn holes_between_survivors_are_reused() {
    let world = World::new(Config::default());
    let anchor = world.root(world.allocate(1));
    for _ in 0..10_000 {
        grow_list(&world, anchor, bytes_for(6));
        churn(&world, 2, 8 << 10);
        churn(&world, 200, 8 << 10);
    }
    assert!(world.heap.stats().resident_bytes < 24 * MEGABYTE, "{:?}", world.heap.stats());
}

#[test]
fn gaps_between_survivors_are_filled() {
    let world = World::new(Config::default());
    let anchor = world.root(world.allocate(1));
    for _ in 0..MEGABYTE {
        world.allocate_group(&[20, 20]);
        grow_list(&world, anchor, bytes_for(6));
    }
    assert!(world.heap.stats().resident_bytes < 2 * 64 * MEGABYTE, "{:?}", world.heap.stats());
}

#[test]
fn no_step_traces_much_of_a_large_heap() {
    let world = World::new(Config::default());
    let (anchor, array) = (world.root(world.allocate(1)), world.root(world.allocate(4 * MEGABYTE)));
    grow_list(&world, anchor, 48 * MEGABYTE);
    world.collect(Collection::Full);
    let id = world.watch(slots(&anchor)[0].get().unwrap());
    world.store(array, 7, slots(&slots(&anchor)[0].get().unwrap())[0].get());
    world.store(anchor, 0, None);

    world.collect(Collection::StartMajor);
    while world.heap.is_collecting() {
        world.traced_cells.set(0);
        world.traced_range_bytes.set(0);
        world.allocate(500);
        assert!(world.traced_cells.get() * bytes_for(6) + world.traced_range_bytes.get() < 5 * MEGABYTE);
    }
    assert!(world.is_dead(id));
}

#[test]
fn a_full_collection_stops_when_it_is_interrupted() {
    let world = World::new(Config::default());
    let id = world.watch(world.allocate_old(0));
    world.is_interrupted.set(true);
    world.collect(Collection::Full);
    assert!(world.heap.is_collecting() && !world.is_dead(id));
    churn(&world, 2, MEGABYTE);
    assert!(world.is_dead(id));
}

#[test]
fn a_pointer_to_a_cell_does_not_keep_the_references_of_the_one_before() {
    let world = World::new(Config::default());
    let (before, after) = (world.allocate(1), world.allocate(1));
    assert_eq!(before.address() + bytes_for(1), after.address());
    let ids = [before, after].map(|node| world.watch(node));
    world.conservative.borrow_mut().push(after.address());
    world.collect(Collection::Full);
    assert_eq!(ids.map(|id| world.is_dead(id)), [true, false]);
}

#[test]
fn a_heap_that_has_stopped_growing_is_collected_too() {
    let world = World::new(Config::default());
    let anchor = world.root(world.allocate(1));
    grow_list(&world, anchor, 100 * MEGABYTE);
    world.collect(Collection::Full);
    world.store(anchor, 0, None);
    churn(&world, 30, 900 * MEGABYTE);
    assert!(world.heap.stats().resident_bytes < 24 * MEGABYTE, "{:?}", world.heap.stats());
}

#[test]
#[cfg(any(unix, windows))]
fn an_extensible_cell_grows_in_place_with_its_cards() {
    let world = World::new(STRESS);
    let array = world.root(world.allocate_extensible(2000));
    for round in 1..=3 {
        world.extend(array, 400_000);
        let last = slots(&array).len() - 1;
        assert_eq!(last + 1, 2000 + round * 400_000);
        let node = world.allocate(0);
        let id = world.watch(node);
        world.store(array, last, Some(node));
        world.collect(Collection::Young);
        assert!(!world.is_dead(id));
    }
    world.roots.take();
    world.collect(Collection::Full);
    assert_eq!(world.heap.used_bytes(), 0);
}

#[test]
fn external_memory_triggers_collections_of_both_kinds() {
    let world = World::new(Config::default());
    let id = world.watch(world.allocate_old(0));
    for _ in 0..4 {
        world.allocate(0);
        world.heap.add_external(20 * MEGABYTE);
    }
    let stats = world.heap.stats();
    assert!(stats.young_collections > 0 && stats.major_collections > 0 && world.is_dead(id), "{stats:?}");
    world.heap.remove_external(80 * MEGABYTE);
    assert!(world.heap.used_bytes() < MEGABYTE);
}

#[test]
fn the_limit_is_reported_for_live_data_only() {
    let world = World::new(Config { stress: None, max_bytes: Some(4 * MEGABYTE) });
    let anchor = world.root(world.allocate(1));
    for _ in 0..10 {
        world.store(anchor, 0, None);
        grow_list(&world, anchor, 3 * MEGABYTE);
    }
    assert_eq!(world.limit_reports.get(), 0);
    assert!(!world.heap.can_allocate(2 * MEGABYTE) && !world.heap.can_allocate(usize::MAX));

    grow_list(&world, anchor, 2 * MEGABYTE);
    assert!((1..=5).contains(&world.limit_reports.get()), "{} reports", world.limit_reports.get());
}

#[test]
fn a_pause_defers_collections_until_the_next_allocation_after_it() {
    let world = World::new(Config::default());
    let id = world.watch(world.allocate_old(0));
    let pause = world.heap.pause();
    churn(&world, 2, 3 * MEGABYTE);
    world.collect(Collection::Full);
    drop(pause);
    assert_eq!(world.heap.stats().young_collections + world.heap.stats().major_collections, 0);
    world.allocate(0);
    assert!(world.is_dead(id));
}

#[test]
fn teardown_finalizes_young_and_old_cells() {
    let world = World::new(Config::default());
    let ids = [world.root(world.allocate(0)), world.root(world.allocate_old(0))].map(|node| world.watch(node));
    world.heap.finalize_all(&world);
    assert_eq!(ids.map(|id| world.is_dead(id)), [true, true]);
}

#[test]
fn locals_keep_cells_alive() {
    fn descend(world: &World, depth: usize) {
        let node = world.allocate([1, 50, 2000][depth % 3]);
        let id = world.watch(node);
        if depth > 0 {
            descend(world, depth - 1);
        }
        assert!(!world.is_dead(id) && black_box(node).id == id);
    }
    let world = World::new(STRESS);
    world.heap.set_stack_base(stack_bounds().expect("this system reports stack bounds").1);
    descend(&world, 60);
    assert!(world.heap.stats().major_collections > 0);
}

#[test]
fn each_thread_finds_its_own_stack() {
    let check = || {
        let (low, high) = stack_bounds().expect("this system reports stack bounds");
        let local = 0;
        assert!((low..high).contains(&(black_box(&raw const local) as usize)));
        high
    };
    assert_ne!(check(), std::thread::spawn(check).join().expect("the thread's check holds"));
}

#[test]
#[should_panic(expected = "missing write barrier")]
fn stress_finds_a_missing_barrier() {
    let world = World::new(STRESS);
    let owner = world.root(world.allocate(1));
    slots(&owner)[0].set(Some(world.allocate(1)));
    world.allocate(0);
}

#[test]
#[should_panic(expected = "missing write barrier")]
fn stress_finds_a_store_under_a_clean_card() {
    let world = World::new(STRESS);
    let owner = world.root(world.allocate(2000));
    let value = Some(world.allocate(0));
    world.store(owner, 0, value);
    slots(&owner)[1500].set(value);
    world.allocate(0);
}

#[test]
#[should_panic(expected = "a freed cell is reachable")]
fn stress_finds_a_missing_root() {
    let world = World::new(STRESS);
    // Some collections keep every young cell.
    for _ in 0..4 {
        let unrooted = world.allocate(1);
        world.allocate(0);
        world.root(unrooted);
        world.allocate(0);
    }
}

#[test]
#[should_panic(expected = "refers to an unmarked cell")]
fn stress_finds_a_store_that_the_marker_missed() {
    let world = World::new(Config { stress: Some(u32::MAX), max_bytes: None });
    // Enough to keep the marker busy.
    grow_list(&world, world.root(world.allocate(1)), MEGABYTE / 2);
    let hidden = world.allocate_old(0);
    world.collect(Collection::StartMajor);
    let owner = world.root(world.allocate_old(1));
    world.collect(Collection::Young);
    slots(&owner)[0].set(Some(hidden));
    world.collect(Collection::Full);
}
