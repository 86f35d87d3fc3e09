//! Machine code as text.

/// The offset of each instruction, and the assembler directive that reproduces it. Mnemonics are not decoded.
pub fn disassemble(instructions: &[u8]) -> Vec<(u32, String)> {
    let words = instructions.as_chunks().0.iter().map(|&word| format!(".inst {:#010x}", u32::from_le_bytes(word)));
    (0..).step_by(4).zip(words).collect()
}
