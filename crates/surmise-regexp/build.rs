//! Writes the emoji sequences, which ICU4X does not carry, as one line each. A single string needs
//! no relocations when the program loads, unlike the tables of the `emojis` crate.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    let mut lines = String::new();
    for emoji in emojis::iter() {
        let variants: Vec<_> = emoji.skin_tones().map_or_else(|| vec![emoji], Iterator::collect);
        for variant in variants {
            lines.push_str(variant.as_str());
            lines.push('\n');
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
    let directory = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&directory).join("emoji.txt"), lines)
}
