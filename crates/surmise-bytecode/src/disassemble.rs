//! Bytecode as text, one instruction to a line: `3: r2 = GetProperty r1, .length`.

use std::fmt;

use crate::instr::Operand;
use crate::{Constant, FunctionBytecode, Instr, PropertyName, Reg};

impl FunctionBytecode {
    /// The instruction at `index`, with the names and constants that its operands stand for.
    pub fn disassemble_instr(&self, index: u32) -> String {
        let mut instr = self.instrs[index as usize];
        let mut text = instr.def().map_or(String::new(), |dst| format!("{dst} = "));
        let (name, mut inputs_left) = match instr {
            Instr::Runtime { op, .. } => (op.name(), op.input_count()),
            _ => (instr.name(), 0),
        };
        text += name;

        let mut first = Reg::THIS;
        let mut separator = " ";
        instr.visit_operands(|field, operand| {
            let shown = match operand {
                Operand::Reg(reg) => reg.to_string(),
                Operand::Pair(reg) => format!("{reg}, {}", reg.plus(1)),
                Operand::First(reg) => return first = *reg,
                Operand::Count(count) => format!("({})", list((0..*count).map(|distance| first.plus(distance)))),
                Operand::Input(reg) if inputs_left > 0 => {
                    inputs_left -= 1;
                    reg.to_string()
                }
                Operand::Target(target) => target.to_string(),
                Operand::ConstantId(id) => self.constants[id.index()].to_string(),
                Operand::FunctionId(id) => format!("{id} {:?}", self.functions[id.index()].name),
                Operand::LiteralId(id) => format!("{{{}}}", list(&self.object_literals[id.index()].keys)),
                Operand::RegExpId(id) => {
                    let literal = &self.regexps[id.index()];
                    format!("/{}/{}", literal.pattern, literal.flags)
                }
                Operand::SwitchId(id) => {
                    let table = &self.switch_tables[id.index()];
                    format!("from {} [{}]", table.first_case, list(&table.targets))
                }
                Operand::PropertySite(site) => self.property_sites[site.index()].to_string(),
                Operand::GlobalSite(site) => self.global_sites[site.index()].to_string(),
                Operand::Fill(fill) => format!("{fill:?}").to_lowercase(),
                Operand::TypeName(name) => name.as_str().to_owned(),
                Operand::bool(false) if field == "sense" => "not".to_owned(),
                Operand::bool(true) if field != "sense" => field.to_owned(),
                Operand::i16(value) => value.to_string(),
                Operand::i32(value) => value.to_string(),
                Operand::u16(value) if *value != 0 => format!("{field}={value}"),
                Operand::u32(value) if *value != 0 || field != "imm" => format!("{field}={value}"),
                // Site numbers and defaults would only add noise.
                _ => return,
            };
            text += separator;
            text += &shown;
            separator = if shown == "not" { " " } else { ", " };
        });
        text
    }
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The disassembly of the whole function.
impl fmt::Display for FunctionBytecode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.instrs.len().saturating_sub(1).to_string().len();
        for index in 0..self.instrs.len() as u32 {
            writeln!(f, "{index:width$}: {}", self.disassemble_instr(index))?;
        }
        self.handlers.iter().try_for_each(|it| writeln!(f, "handler {}..{} -> {}", it.start, it.end, it.target))
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(value) => write!(f, "{value:?}"),
            Self::String(text) => write!(f, "{text:?}"),
            Self::BigInt(digits, 2) => write!(f, "0b{digits}n"),
            Self::BigInt(digits, 8) => write!(f, "0o{digits}n"),
            Self::BigInt(digits, 16) => write!(f, "0x{digits}n"),
            Self::BigInt(digits, _) => write!(f, "{digits}n"),
        }
    }
}

impl fmt::Display for PropertyName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::String(text) => write!(f, ".{text}"),
            Self::Symbol(symbol) => write!(f, "[@@{symbol:?}]"),
        }
    }
}
