use crate::*;

const SAMPLE: &str = "
    shape Point#7 stable object
    value &0x1000 callable _
    function concat allocates tagged string throws
    entry:
      p = parameter[0]
      check_shape[Point#7|Other] p !known_cell exit[3] @4(0: p) in @1(2: $7, 3: -0.0)
      n: int32 = load_field[24, tagged, field1] p
      i = unbox_int32 n
      switch[1>1|5>1] i -> done, rare
    rare x0.25 cold:
      s = call_runtime[concat, propagate] p, &0x1000
      cycle = virtual_object[Point#7/kind2] 0x0, cycle, $NaN
      guard[true] i exit @9(0: cycle)
      jump -> done
    done:
      r = phi[tagged] rare: s, entry: undefined
      return r";

#[test]
fn printed_text_parses_to_the_same_graph() {
    let graph: Graph = SAMPLE.parse().unwrap();
    assert_eq!(verify(&graph), Ok(()));
    let again: Graph = graph.to_string().parse().unwrap();
    assert_eq!(again.to_text(true), graph.to_text(true));
    assert!(
        again.to_string().contains("check_shape[Point#7|Other] v1 !known_cell exit[3] @4(0: v1) in @1(2: $7, 3: -0.0)")
    );
}

#[test]
fn damaged_text_is_an_error_and_never_a_panic() {
    let mut errors = 0;
    for cut in 0..SAMPLE.len() {
        let damaged = format!("{}{}", &SAMPLE[..cut], &SAMPLE[cut + 1..]);
        errors += usize::from(damaged.parse::<Graph>().map_or(true, |graph| verify(&graph).is_err()));
    }
    assert!(errors > SAMPLE.len() / 2);
    assert_eq!("b0:\n  frob".parse::<Graph>().unwrap_err().to_string(), "line 2: unknown op `frob`");
}

#[test]
fn the_verifier_names_the_broken_rule() {
    for (text, complaint) in [
        ("b0:\n x = parameter[0]", "out of place"),
        ("b0:\n return 1", "cannot take"),
        ("b0:\n y = box_int32 x\n x = argument_count\n return y", "does not dominate its use in"),
        ("b0:\n guard[true] 1\n unwind", "has no exit"),
        ("b0:\n guard[true] 1 exit @0(0: x)\n x = this\n unwind", "frame state"),
        ("b0:\n branch 1 -> b1\n b1:\n unwind", "successors"),
    ] {
        let error = verify(&text.parse().unwrap()).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn the_layout_keeps_loops_together_and_cold_blocks_last() {
    let graph: Graph = "
        b0:
          jump -> b1
        b1:
          branch 1 -> b2, b3
        b2:
          return null
        b3:
          branch 1 -> b4, b5
        b4 cold:
          jump -> b5
        b5:
          jump -> b1"
        .parse()
        .unwrap();
    let cfg = Cfg::new(&graph);
    assert_eq!(cfg.layout(&graph), [0, 1, 3, 5, 2, 4].map(BlockId));
    assert_eq!([1, 2, 4].map(|block| cfg.loop_depth(BlockId(block))), [1, 0, 1]);
}

#[test]
fn a_built_graph_goes_through_the_pipeline_on_another_thread() {
    let mut builder = Builder::new();
    let (other, join) = (builder.new_block(), builder.new_block());
    let count = builder.emit(Op::ArgumentCount, &[]);
    builder.switch(count, &[(1, other), (2, other)], join);
    let boxed = builder.emit_in(Graph::ENTRY, Op::BoxInt32, &[count]);
    builder.switch_to(other);
    builder.jump(join);
    builder.switch_to(join);
    let null = builder.constant(Constant::Null);
    let result = builder.phi(join, Rep::Tagged, &[boxed, null]);
    builder.emit(Op::Return, &[result]);
    let mut graph = builder.finish();
    let mut options = Options::default();
    assert!(options.disable("escape-analysis") && !options.disable("split-edges"));
    let mut seen = Vec::new();
    let run = || optimize_observed(&mut graph, &options, &mut |name, _| seen.push(name));
    let report = std::thread::scope(|scope| scope.spawn(run).join().unwrap());
    assert!(seen.contains(&"check-elimination") && !seen.contains(&"escape-analysis"));
    assert_eq!(report.layout.len(), 4, "the critical edge is split");
}
