//! One page that needs no network. The report goes in as JSON, and the script shows it only as text nodes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::Report;
use crate::sources::excerpt;

/// Of a longer file, the page holds only the lines near those that the report mentions.
const WHOLE_FILE_LINES: u32 = 1000;
const CONTEXT_LINES: u32 = 2;
/// Lines with less than this share of the time do not bring their text into the page.
const MIN_LINE_SHARE: f64 = 0.001;

impl Report {
    pub fn html(&self) -> String {
        let stories = self.stories(&self.featured_functions());
        let mut data = self.data(&stories);
        let hot = self.line_times().into_iter().filter(|&(_, time)| self.profile.share(time) >= MIN_LINE_SHARE);
        let mut mentioned: BTreeSet<_> = hot.map(|(line, _)| line).collect();
        let places = self.findings.iter().flat_map(|finding| finding.slow.iter().chain(&finding.causes));
        mentioned.extend(places.map(|place| (place.file.as_str(), place.line)));
        for (index, story) in stories.iter().enumerate() {
            let function = &self.recording.functions[story.function];
            let remarks = story.events.iter().map(|it| it.1).chain(story.decisions.iter().map(|it| it.0));
            let positions = remarks.chain(story.inlining.iter().copied()).map(|remark| &remark.position);
            let located = positions.chain([&function.start]).map(|position| self.sources.locate(position));
            mentioned.extend(located.map(|(file, line, _)| (file, line)));

            let owner = format!(" of {} ({})", function.start.function, function.start);
            let dumps = self.recording.dumps.iter().filter_map(|dump| dump.split_once('\n'));
            let mut latest: BTreeMap<_, _> =
                dumps.filter_map(|(title, text)| Some((title.strip_suffix(&owner)?, text.to_owned()))).collect();
            latest.insert("bytecode", (function.bytecode)());
            data["functions"][index]["listings"] = Value::from_iter(latest);
        }
        data["sources"] = self.source_lines(&mentioned);
        // With no `<` in it, the data can neither end its element nor open a comment.
        let data = data.to_string().replace('<', "\\u003c");
        format!(
            include_str!("page.html"),
            style = include_str!("page.css"),
            script = include_str!("page.js"),
            data = data
        )
    }

    fn source_lines(&self, mentioned: &BTreeSet<(&str, u32)>) -> Value {
        let mut files = BTreeMap::<_, BTreeSet<_>>::new();
        for &(file, line) in mentioned {
            files
                .entry(file)
                .or_default()
                .extend(line.saturating_sub(CONTEXT_LINES)..=line.saturating_add(CONTEXT_LINES));
        }
        let file = |(name, mut numbers): (&str, BTreeSet<u32>)| {
            let text = self.sources.texts.get(name)?;
            if text.line_count() <= WHOLE_FILE_LINES {
                numbers.extend(1..=text.line_count());
            }
            let lines = numbers.into_iter().filter_map(|number| Some(json!([number, excerpt(text.line(number)?, 1)])));
            Some(json!({ "file": name, "lines": Value::from_iter(lines) }))
        };
        files.into_iter().filter_map(file).collect()
    }
}
