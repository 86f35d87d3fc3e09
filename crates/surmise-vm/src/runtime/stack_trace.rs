//! The running functions, from the register stack and from optimized frames, in one order.

use std::fmt;

use surmise_bytecode::{CodeKind, Instr, RuntimeOp};
use surmise_remarks::Position;

use crate::{Code, Context};

#[derive(Clone, Copy)]
pub struct StackFrame {
    pub code: Code,
    /// The instruction.
    pub index: u32,
    /// A byte offset into the code's source.
    pub offset: u32,
    /// Where on the native stack the frame runs. Inner frames have lower addresses.
    pub native_address: usize,
    pub is_optimized: bool,
}

impl StackFrame {
    /// The frame of `code` at its instruction `index`; `None` where that would repeat the frame above, and for
    /// self-hosted code, since its built-in has no frame.
    pub fn at(code: Code, index: u32, native_address: usize, is_optimized: bool) -> Option<StackFrame> {
        let bytecode = code.bytecode();
        let starts_itself = matches!(bytecode.instrs[index as usize], Instr::Runtime { op: RuntimeOp::StartAsync, .. });
        (!starts_itself && !code.is_builtin()).then(|| StackFrame {
            code,
            index,
            offset: bytecode.positions[index as usize],
            native_address,
            is_optimized,
        })
    }

    pub fn position(&self) -> Position {
        self.code.position(self.offset)
    }
}

impl Code {
    /// The place of a byte offset in this code's source.
    pub fn position(self, offset: u32) -> Position {
        let (code, offset) = self.visible_place(offset);
        let source = &code.template().source;
        let at = source.line_column(offset);
        Position { file: source.name().into(), line: at.line, column: at.column, function: self.name().into() }
    }
}

impl fmt::Display for StackFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let template = self.code.template();
        let (file, at) = (template.source.name(), template.source.line_column(self.offset));
        match template.kind {
            CodeKind::Function(_) if !template.name.is_empty() => {
                write!(f, "{} ({file}:{}:{})", template.name, at.line, at.column)
            }
            _ => write!(f, "{file}:{}:{}", at.line, at.column),
        }
    }
}

impl Context {
    /// Up to `limit` frames, innermost first. They keep their code alive only while they are running.
    pub fn stack_trace(&self, limit: usize) -> Vec<StackFrame> {
        let mut interpreted = self.stack.frames().filter_map(|frame| frame.describe()).peekable();
        let mut frames = Vec::new();
        if let Some(jit) = self.jit() {
            jit.optimized_frames(self, &mut |optimized| {
                let inner = |frame: &StackFrame| frame.native_address < optimized.native_address;
                frames.extend(std::iter::from_fn(|| interpreted.next_if(inner)).take(limit));
                frames.push(optimized);
                frames.len() < limit
            });
        }
        frames.extend(interpreted.take(limit.saturating_sub(frames.len())));
        frames.truncate(limit);
        frames
    }

    pub fn top_frame(&self) -> Option<StackFrame> {
        self.stack_trace(1).pop()
    }
}
