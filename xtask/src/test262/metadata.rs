//! The front matter of a test: the few YAML keys that say how to run it.

#[derive(Debug, Default, PartialEq)]
pub struct Metadata<'a> {
    /// Its flags, and the features that it needs.
    pub flags: Vec<&'a str>,
    pub includes: Vec<&'a str>,
    /// The name of the error that the test must end with.
    pub expected_error: Option<&'a str>,
}

impl<'a> Metadata<'a> {
    pub fn parse(source: &'a str) -> Option<Self> {
        let (yaml, _) = source.split_once("/*---")?.1.split_once("---*/")?;
        let lines = yaml.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
        let indent_of = |line: &str| line.len() - line.trim_start().len();
        let top_indent = lines.clone().map(indent_of).min()?;

        let (mut metadata, mut key) = (Metadata::default(), "");
        for line in lines {
            let mut value = line.trim();
            if indent_of(line) == top_indent && !value.starts_with('-') {
                (key, value) = value.split_once(':').unwrap_or_default();
            }
            // Serves both `[a, b]` and lines of `- a`.
            let mut items = value.split(['[', ']', ',', ' ']).filter(|item| !matches!(*item, "" | "-"));
            match key {
                "flags" | "features" => metadata.flags.extend(items),
                "includes" => metadata.includes.extend(items),
                "negative" if value.starts_with("type:") => metadata.expected_error = items.next_back(),
                _ => {}
            }
        }
        Some(metadata)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_list_forms_are_read_and_prose_is_not() {
        let source = "/*---\rinfo: |\r  flags: [raw]\r  type: Prose\rflags: [module, async]\r\n\
                      includes:\n  - a.js\n  - b-c.js\nnegative:\n  type: TypeError\n  phase: runtime\n---*/\nflags: [x]";
        let expected = Metadata {
            flags: vec!["module", "async"],
            includes: vec!["a.js", "b-c.js"],
            expected_error: Some("TypeError"),
        };
        assert_eq!(Metadata::parse(source), Some(expected));
    }

    #[test]
    fn front_matter_may_be_indented_but_not_missing() {
        assert!(Metadata::parse("/*---\n  esid: x\n  flags: [raw]\n---*/").unwrap().has("raw"));
        assert_eq!(Metadata::parse("1 + 1"), None);
    }
}
