//! Recordings made by hand, so that no test depends on a clock.

use std::sync::Arc;

use serde_json::{Value, json};
use surmise_remarks::{Code, Position, Remark};

use crate::*;

const SOURCE: &str =
    "function make() {\r\n  cause();\n}\nfunction use() {\n  for (;;)\n    slow('</script>\x1b');\n  after();\n}";

fn at(line: u32) -> Position {
    Position { file: "dist/a.js".into(), line, column: 3, function: if line < 4 { "make" } else { "use" }.into() }
}

/// 100 ms, of which `in_loop` microseconds are in the loop on lines 5 and 6.
fn recording(in_loop: u64) -> Recording {
    let function = |first, last, loops| Function {
        start: at(first),
        span: Span((first, 1), (last, 1)),
        loops,
        unoptimized_calls: 1,
        bytecode: Box::new(|| "Return".into()),
    };
    let frame = Frame { function: 1, position: at(5), tier: Tier::Baseline };
    Recording {
        functions: vec![function(1, 3, vec![]), function(4, 8, vec![Span((5, 3), (6, 20))])],
        nodes: vec![Node { parent: None, frame }],
        samples: vec![
            Sample { node: Some(0), running: in_loop, collecting: 1000, compiling: 0 },
            Sample { running: 99_000 - in_loop, ..Sample::default() },
        ],
        sources: vec![("dist/a.js".into(), SOURCE.into())],
        has_optimizer: true,
        ..Recording::default()
    }
}

fn report(recording: Recording) -> Report {
    Report::new(recording, &mut |_| Err(std::io::ErrorKind::NotFound.into()))
}

fn shape(keys: &str) -> Shape {
    let properties = keys.chars().map(|key| (key.to_string(), Some(at(2)))).collect();
    Shape { description: keys.into(), prototype: 1, prototype_origin: None, dictionary_origin: None, properties }
}

fn with_access(in_loop: u64, line: u32, shapes: [Shape; 2]) -> Recording {
    let access = PropertyAccess { position: at(line), key: "x".into(), shapes: shapes.map(Arc::new).into() };
    Recording { megamorphic_accesses: vec![access], ..recording(in_loop) }
}

fn with_remarks(remarks: impl IntoIterator<Item = Remark>) -> Recording {
    Recording { remarks: remarks.into_iter().map(|remark| (0, remark)).collect(), ..recording(50_000) }
}

/// Each finding's kind, slow line and first cause's line.
fn summary(recording: Recording) -> Vec<(Kind, u32, Option<u32>)> {
    report(recording)
        .findings
        .iter()
        .map(|it| (it.kind, it.slow[0].line, it.causes.first().map(|it| it.line)))
        .collect()
}

#[test]
fn megamorphic_accesses_are_told_apart_by_their_shapes() {
    let class = |prototype| Shape { prototype, prototype_origin: Some(at(2)), ..shape("x") };
    let dictionary = || Shape { dictionary_origin: Some(at(2)), ..shape("") };
    for (kind, shapes) in [
        (Kind::PropertyOrder, [shape("xyz"), shape("xzy")]),
        (Kind::MegamorphicProperty, [shape("xy"), shape("xz")]),
        (Kind::ClassPerCall, [class(1), class(2)]),
        (Kind::DictionaryObject, [dictionary(), dictionary()]),
    ] {
        assert_eq!(summary(with_access(50_000, 6, shapes)), [(kind, 6, Some(2))]);
    }
}

#[test]
fn cold_code_gets_no_finding_even_in_a_hot_function() {
    assert_eq!(summary(with_access(1000, 6, [shape("xy"), shape("yx")])), []);
    assert_eq!(summary(with_access(50_000, 7, [shape("xy"), shape("yx")])), []);
}

#[test]
fn an_array_load_needs_a_store_to_blame() {
    let found = |from: &str, to: &'static str, feeds_doubles| {
        let store = Remark::new(Code::Transition, at(2), "").with_field("from", from).with_field("to", to);
        let array_loads = vec![ArrayLoad { position: at(6), kinds: vec![to], feeds_doubles }];
        summary(Recording { array_loads, ..with_remarks([store]) })
    };
    assert_eq!(found("packed int", "holey double", true), [(Kind::HoleyArray, 6, Some(2))]);
    assert_eq!(found("packed double", "packed any", true), [(Kind::MixedArray, 6, Some(2))]);
    assert_eq!(found("packed double", "packed any", false), []);
    assert_eq!(found("holey int", "holey double", true), []);
}

#[test]
fn duplicates_are_merged_and_their_time_counts_once() {
    let refusal = Remark::new(Code::TooLarge, at(6), "").with_related("callee", at(1));
    let report = report(with_remarks([refusal.clone(), refusal]));
    let [finding] = report.findings() else { panic!("{:?}", report.findings) };
    assert_eq!((finding.kind, finding.time, finding.slow.len()), (Kind::CalleeTooLarge, 50_000, 1));
}

#[test]
fn deoptimizations_are_a_finding_only_when_repeated() {
    let deopt = Remark::new(Code::AssumptionInvalidated, at(4), "").with_related("changed", at(2));
    assert_eq!(summary(with_remarks(vec![deopt.clone(); 2])), []);
    assert_eq!(summary(with_remarks(vec![deopt; 9])), [(Kind::RepeatedDeopt, 4, Some(2))]);
}

#[test]
fn a_story_tells_of_the_latest_code() {
    let (compiled, call) =
        (Remark::new(Code::Optimized, at(4), ""), |message| Remark::new(Code::Exact, at(6), message));
    let report = report(with_remarks([call("earlier call"), compiled.clone(), call("later call"), compiled]));
    let story = report.function_text("use").unwrap();
    assert!(story.contains("later call") && !story.contains("earlier call"), "{story}");
    assert!(report.function_text("make").unwrap().contains("never optimized"));
    assert_eq!(report.function_text("other"), None);
}

#[test]
fn the_programs_text_stays_text() {
    let report = report(with_access(50_000, 6, [shape("xy"), shape("yx")]));
    assert!(report.text().contains("6 | slow('</script>\u{FFFD}');"), "{}", report.text());
    assert_eq!(report.html().matches("</script>").count(), 2);
    let data: Value = serde_json::from_str(&report.json()).unwrap();
    assert_eq!(data["findings"][0]["causes"][0]["excerpt"], "cause();");
}

#[test]
fn the_cpu_profile_counts_the_collector_apart() {
    let profile: Value = serde_json::from_str(&report(recording(50_000)).cpu_profile()).unwrap();
    assert_eq!((&profile["samples"], &profile["timeDeltas"]), (&json!([5, 3, 2]), &json!([0, 50_000, 1000])));
    assert_eq!(profile["nodes"][0]["children"], json!([2, 3, 4, 5]));
    assert_eq!(profile["nodes"][4]["callFrame"]["functionName"], "use");
}

fn mapped(url: &str, mappings: &str) -> Report {
    let mut recording = with_access(50_000, 6, [shape("xy"), shape("yx")]);
    recording.sources[0].1 += &format!("\n//# sourceMappingURL={url}\n");
    let map = json!({ "sources": ["../a.ts"], "sourcesContent": ["one\ntwo"], "mappings": mappings });
    Report::new(recording, &mut |path| {
        assert_eq!(path, "dist/a.map");
        Ok(map.to_string())
    })
}

#[test]
fn source_maps_are_followed() {
    let finding = mapped("a.map", ";;;;;AACE").findings.remove(0);
    assert_eq!((finding.slow[0].to_string(), &*finding.slow[0].excerpt), ("a.ts:2:3".to_owned(), "two"));
    assert_eq!(finding.causes[0].to_string(), "dist/a.js:2:3");
    let inline = "data:application/json;base64,eyJzb3VyY2VzIjpbImIudHMiXSwibWFwcGluZ3MiOiI7Ozs7O0FBQUEifQ==";
    assert_eq!(mapped(inline, "").findings[0].slow[0].to_string(), "dist/b.ts:1:1");
}

#[test]
fn a_broken_source_map_gives_a_warning_and_raw_positions() {
    let broken = ["!", "AA", "ACAA", "AADA", "g", "gggggggggggggggggA", "AAAAAA"].map(|it| mapped("a.map", it));
    for report in broken.into_iter().chain([mapped("data:;base64,e30", ""), mapped("data:,x", "")]) {
        assert_eq!((report.warnings().len(), report.findings[0].slow[0].to_string()), (1, "dist/a.js:6:3".to_owned()));
    }
}
