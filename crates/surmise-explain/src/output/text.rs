//! The report for a terminal: the answer first.

use std::fmt::Write;

use surmise_remarks::Remark;

use crate::story::Story;
use crate::{Place, Report, Tier};

const MAX_FINDINGS: usize = 10;
const MAX_FUNCTIONS: usize = 10;

fn milliseconds(time: u64) -> String {
    format!("{:.1} ms", time as f64 / 1000.0)
}

/// The program's own text must not steer the terminal.
fn printable(text: &str) -> String {
    text.trim_end().replace(|it: char| it.is_control() && it != '\n' && it != '\t', "\u{FFFD}")
}

fn write_place(out: &mut String, role: &str, place: &Place) {
    _ = writeln!(out, "   {role:<6} {place} in {}: {}", place.function, place.label);
    if !place.excerpt.is_empty() {
        _ = writeln!(out, "   {:>6} | {}", place.line, place.excerpt);
    }
}

impl Report {
    fn cost(&self, time: u64) -> String {
        format!("{} ({:.0}%)", milliseconds(time), self.profile.share(time) * 100.0)
    }

    pub fn text(&self) -> String {
        let mut out = String::new();
        if self.findings.is_empty() {
            out.push_str("No findings.\n\n");
        }
        for (rank, finding) in (1..).zip(self.findings.iter().take(MAX_FINDINGS)) {
            _ = writeln!(out, "{rank}. {}: affects {}", finding.kind.code(), self.cost(finding.time));
            _ = writeln!(out, "   {}", finding.message);
            finding.slow.iter().for_each(|place| write_place(&mut out, "slow", place));
            finding.causes.iter().for_each(|place| write_place(&mut out, "cause", place));
            _ = writeln!(out, "   change {}\n", finding.kind.suggestion());
        }
        if self.findings.len() > MAX_FINDINGS {
            _ = writeln!(out, "The JSON and the page have {} more.\n", self.findings.len() - MAX_FINDINGS);
        }
        _ = writeln!(out, "Time: {}", milliseconds(self.profile.total));
        for (name, time) in self.time_parts().into_iter().filter(|&(_, time)| time > 0) {
            _ = writeln!(out, "{:>19}  {name}", self.cost(time));
        }
        if let time @ 1.. = self.recording.background_compiler_time {
            _ = writeln!(out, "{:>19}  compiler, on another thread", milliseconds(time));
        }
        for (index, function) in self.profile.hottest().into_iter().take(MAX_FUNCTIONS).enumerate() {
            let place = self.sources.place(&self.recording.functions[function].start, "");
            let tier = (0..3).max_by_key(|&tier| self.profile.functions[function][tier]).unwrap_or(0);
            let (cost, tier) = (self.cost(self.profile.own_time(function)), Tier::NAMES[tier]);
            out.push_str(if index == 0 { "\nHottest functions, by their own time:\n" } else { "" });
            _ = writeln!(out, "{cost:>19}  {tier:<11}  {} ({place})", place.function);
        }
        printable(&out)
    }

    /// The stories of the functions called `name`, if any ran.
    pub fn function_text(&self, name: &str) -> Option<String> {
        let functions = self.recording.functions.iter().enumerate();
        let named: Vec<_> = functions.filter(|(_, it)| *it.start.function == *name).map(|(index, _)| index).collect();
        let mut out = String::new();
        self.stories(&named).iter().for_each(|story| self.write_story(&mut out, story));
        (!named.is_empty()).then(|| printable(&out))
    }

    fn write_story(&self, out: &mut String, story: &Story) {
        let place = self.sources.place(&self.recording.functions[story.function].start, "");
        _ = writeln!(out, "{} ({place})", place.function);
        for (tier, time) in Tier::NAMES.into_iter().zip(self.profile.functions[story.function]) {
            _ = writeln!(out, "{:>19}  {tier}", self.cost(time));
        }
        story.never_optimized.iter().for_each(|reason| _ = writeln!(out, "\n{reason}"));
        let line = |remark: &Remark| {
            let related =
                remark.related.iter().map(|it| format!("; {} at {}", it.label, self.sources.place(&it.position, "")));
            let (at, related) = (self.sources.place(&remark.position, ""), related.collect::<String>());
            format!("{at} {} {}: {}{related}", remark.pass(), remark.code, remark.message)
        };
        let events = story.events.iter().map(|&(time, it)| format!("{:>10}  {}", milliseconds(time), line(it)));
        let calls = story.inlining.iter().map(|it| "  ".repeat(it.inlining_stack.len()) + &line(it));
        let decisions = story.decisions.iter().map(|(it, count)| format!("{count} × {}", line(it)));
        let sections: [(_, Vec<_>); 3] = [
            ("Compilations and deoptimizations", events.collect()),
            ("Inlining in the latest optimized code", calls.collect()),
            ("Checks, loads and allocations in that code", decisions.collect()),
        ];
        for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            _ = writeln!(out, "\n{title}:\n  {}", lines.join("\n  "));
        }
        out.push('\n');
    }
}
