//! The generated blocks of `docs/performance.md`.

use std::fs;

use anyhow::{Context, Result};

use crate::workspace;

const END: &str = "<!-- end -->";

/// Replaces what stands between `<!-- bench: NAME -->` and the next `<!-- end -->`.
pub fn write(name: &str, content: &str) -> Result<()> {
    let file = workspace::root().join("docs/performance.md");
    let text = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
    match replace(&text, name, content) {
        Some(text) => fs::write(&file, text).with_context(|| format!("cannot write {}", file.display()))?,
        None => eprintln!("Not writing \"{name}\": {} has no such block", file.display()),
    }
    Ok(())
}

fn replace(text: &str, name: &str, content: &str) -> Option<String> {
    let start = format!("<!-- bench: {name} -->");
    let (before, rest) = text.split_once(&start)?;
    let (_, after) = rest.split_once(END)?;
    Some(format!("{before}{start}\n\n{}\n\n{END}{after}", content.trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_block_changes() {
        let text = "<!-- bench: A -->1<!-- end --> <!-- bench: B -->2<!-- end -->.";
        let expected = "<!-- bench: A -->1<!-- end --> <!-- bench: B -->\n\nnew\n\n<!-- end -->.";
        assert_eq!(replace(text, "B", "new\n").as_deref(), Some(expected));
        assert_eq!(replace(text, "C", "new"), None);
    }
}
