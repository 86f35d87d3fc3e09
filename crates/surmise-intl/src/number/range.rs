//! Ranges of numbers: "3–5 km", "$3 – $5", "~3".

use super::decimal::Number;
use super::writer::{NumberWriter, Prepared};
use crate::plural::Category;
use crate::support::{Output, Part, Source};

impl NumberWriter {
    fn affix_texts(&self, number: &Prepared) -> [String; 2] {
        [NumberWriter::write_prefix, NumberWriter::write_suffix].map(|write| {
            let mut out = Output::new(false);
            write(self, number, &mut out);
            out.text
        })
    }

    pub fn write_range(&self, ends: [Number; 2], out: &mut Output) {
        let [mut start, end] = ends.map(|number| self.prepare(number));
        out.source = Some(Source::Shared);
        if start.looks_like(&end) {
            start.is_approximate = true;
            return self.write_prepared(&start, out);
        }

        // Equal affixes are written once, unless they are a single character, which would be easy to miss.
        let affixes = self.affix_texts(&start);
        let affix_length = affixes.iter().flat_map(|affix| affix.chars()).count();
        let shares_affixes = affix_length > 1 && affixes == self.affix_texts(&end);
        let needs_spaces = self.scale.writes_exponent() || !shares_affixes && affix_length > 0;

        let (before, rest) = self.range_pattern.split_once("{0}").unwrap_or_default();
        let (dash, after) = rest.split_once("{1}").unwrap_or_default();
        let space_unless = |has_space: bool| if needs_spaces && !has_space { " " } else { "" };
        let dash = [space_unless(dash.starts_with(' ')), dash, space_unless(dash.ends_with(' '))].concat();

        let write_end = |number: &Prepared, source, out: &mut Output| {
            out.source = Some(source);
            if !shares_affixes {
                self.write_prefix(number, out);
            }
            self.write_body(number, out);
            if !shares_affixes {
                self.write_suffix(number, out);
            }
            out.source = Some(Source::Shared);
        };
        let category = self.rules().map_or(Category::Other, |rules| rules.select_range(start.category, end.category));
        self.write_named(category, true, out, |out| {
            if shares_affixes {
                self.write_prefix(&start, out);
            }
            out.push(Part::Literal, before);
            write_end(&start, Source::Start, out);
            out.push(Part::Literal, &dash);
            write_end(&end, Source::End, out);
            out.push(Part::Literal, after);
            if shares_affixes {
                self.write_suffix(&end, out);
            }
        });
    }
}
