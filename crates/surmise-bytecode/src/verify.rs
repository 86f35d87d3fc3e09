//! Checks the promises that the interpreter and the compilers rely on. Debug builds run this on all new bytecode.
//!
//! - Every register, constant and table entry that an operand names exists.
//! - Every site, literal and switch table belongs to exactly one instruction.
//! - Only `LoopBack` jumps backward, to a header of its own. Loops nest, and are entered only at their header.
//! - Handlers come after their ranges, innermost first, and start with a `Catch` that nothing else leads to.
//! - Every instruction is reachable, and none falls off the end.
//! - No temporary is read before it is written, on any path.

use surmise_collections::sort_by_number;

use crate::instr::Operand;
use crate::{FunctionBytecode, Handler, Instr, Liveness, Loop, MAX_LITERAL_OPERANDS, RuntimeOp, Target};

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// How many instructions own each entry of a table.
struct Owners(&'static str, Vec<u32>);

impl FunctionBytecode {
    /// Describes the first broken rule, if there is one.
    pub fn verify(&self) -> Result<(), String> {
        ensure!(!self.instrs.is_empty(), "there are no instructions");
        ensure!(self.positions.len() == self.instrs.len(), "some instruction has no position");
        ensure!(self.parameter_count < self.local_count, "the parameters are not among the locals");
        ensure!(self.local_count <= self.register_count, "the locals do not fit the frame");
        self.verify_operands()?;
        self.verify_handlers()?;
        self.verify_flow(&self.verify_loops()?)?;
        let liveness = Liveness::sparse(&self.instrs, &self.switch_tables, &self.handlers, self.register_count, &[0]);
        match liveness.before(0).iter().find(|reg| reg.0 >= self.local_count) {
            Some(reg) => Err(format!("{reg} may be read before it is written")),
            None => Ok(()),
        }
    }

    fn verify_operands(&self) -> Result<(), String> {
        let mut tables = [
            ("property site", self.property_sites.len()),
            ("global site", self.global_sites.len()),
            ("call site", self.call_sites.len()),
            ("element site", self.element_site_count as usize),
            ("branch site", self.branch_site_count as usize),
            ("allocation site", self.allocation_site_count as usize),
            ("function", self.functions.len()),
            ("object literal", self.object_literals.len()),
            ("constant array", self.constant_arrays.len()),
            ("regexp", self.regexps.len()),
            ("switch table", self.switch_tables.len()),
        ]
        .map(|(name, length)| Owners(name, vec![0; length]));
        let [
            properties,
            globals,
            calls,
            elements,
            branches,
            allocations,
            functions,
            literals,
            arrays,
            regexps,
            switches,
        ] = &mut tables;

        for (index, &instr) in self.instrs.iter().enumerate() {
            let mut in_range = instr.def().is_none_or(|reg| reg.0 < self.register_count);
            instr.for_each_use(|reg| in_range &= reg.0 < self.register_count);
            let own = |owners: &mut Owners, entry: usize| owners.1.get_mut(entry).map(|count| *count += 1).is_some();
            // The `Construct` that resumes a generator stands alone.
            let shares_site = matches!(instr, Instr::Construct { .. } | Instr::ConstructForward { .. })
                && matches!(self.instrs[..index], [.., Instr::CreateThis { .. }]);
            { instr }.visit_operands(|_, operand| {
                in_range &= match operand {
                    Operand::ConstantId(id) => id.index() < self.constants.len(),
                    Operand::PropertySite(site) => own(properties, site.index()),
                    Operand::GlobalSite(site) => own(globals, site.index()),
                    Operand::CallSite(site) if shares_site => {
                        matches!(self.instrs[..index], [.., Instr::CreateThis { site: first, .. }] if first == *site)
                    }
                    Operand::CallSite(site) => own(calls, site.index()),
                    Operand::ElementSite(site) => own(elements, site.index()),
                    Operand::BranchSite(site) => own(branches, site.index()),
                    Operand::AllocationSite(site) => own(allocations, site.index()),
                    Operand::FunctionId(id) => own(functions, id.index()),
                    Operand::LiteralId(id) => own(literals, id.index()),
                    Operand::ConstantArrayId(id) => own(arrays, id.index()),
                    Operand::RegExpId(id) => own(regexps, id.index()),
                    Operand::SwitchId(id) => {
                        own(switches, id.index()) && {
                            let table = &self.switch_tables[id.index()];
                            (0..=table.targets.len()).all(|case| own(branches, table.first_site.index() + case))
                        }
                    }
                    _ => true,
                }
            });
            ensure!(in_range && self.fits_its_table(instr), "an operand of {index} is out of range");
        }
        for Owners(name, counts) in tables {
            if let Some(entry) = counts.iter().position(|&count| count != 1) {
                return Err(format!("{name} {entry} belongs to {} instructions", counts[entry]));
            }
        }
        Ok(())
    }

    fn fits_its_table(&self, instr: Instr) -> bool {
        match instr {
            Instr::NewArray { count, .. } => usize::from(count) <= MAX_LITERAL_OPERANDS,
            Instr::NewObject { count, literal, .. } => {
                usize::from(count) <= MAX_LITERAL_OPERANDS
                    && self.object_literals[literal.index()].keys.len() == count.into()
            }
            Instr::Runtime { op: RuntimeOp::GetTemplateObject, imm, .. } => (imm as usize) < self.templates.len(),
            Instr::Runtime { op: RuntimeOp::DirectEval, imm, .. } => (imm as usize) < self.eval_contexts.len(),
            _ => true,
        }
    }

    fn verify_handlers(&self) -> Result<(), String> {
        for handler in &self.handlers {
            ensure!(handler.start < handler.end && handler.end <= handler.target.0, "{handler:?} is out of order");
            let first = self.instrs.get(handler.target.index());
            ensure!(matches!(first, Some(Instr::Catch { .. })), "{handler:?} does not start with a Catch");
        }
        // Ranges are listed as they close, so each lies wholly after those before it, or wholly around them.
        let mut closed: Vec<&Handler> = Vec::new();
        for (position, handler) in (0..).zip(&self.handlers) {
            while let Some(inner) = closed.pop_if(|inner| inner.end > handler.start) {
                let is_around = handler.start <= inner.start && inner.end <= handler.end;
                ensure!(is_around && inner.outer == Some(position), "{handler:?} is not around {inner:?}");
            }
            closed.push(handler);
        }
        Ok(())
    }

    /// Returns, for each instruction, the header of the innermost loop that it is inside. A header is outside its loop.
    fn verify_loops(&self) -> Result<Vec<Option<u32>>, String> {
        let (mut open, mut loops, mut enclosing) = (Vec::new(), Vec::new(), Vec::new());
        for (index, instr) in (0..).zip(&self.instrs) {
            enclosing.push(open.last().copied());
            match *instr {
                Instr::LoopHeader => open.push(index),
                Instr::LoopBack { target } => {
                    ensure!(open.pop() == Some(target.0), "{index} does not close the innermost loop");
                    loops.push(Loop { header: target.0, back: index });
                }
                _ => {}
            }
        }
        ensure!(open.is_empty(), "the loops at {open:?} are never closed");
        sort_by_number(&mut loops, |it| it.header.into());
        ensure!(*loops == *self.loops, "the loop table is wrong");
        Ok(enclosing)
    }

    fn verify_flow(&self, enclosing: &[Option<u32>]) -> Result<(), String> {
        // Going forward, an edge enters a loop from outside exactly if it starts before that loop's header.
        let enters_loop = |from: u32, to: Target| enclosing[to.index()].is_some_and(|header| from < header);
        let mut reached = vec![false; self.instrs.len()];
        reached[0] = true;
        for handler in &self.handlers {
            ensure!(!enters_loop(handler.start, handler.target), "{handler:?} leads into a loop");
            reached[handler.target.index()] = true;
        }
        let mut successors = Vec::new();
        for (index, instr) in (0..).zip(&self.instrs) {
            ensure!(reached[index as usize], "{index} cannot be reached");
            if matches!(instr, Instr::LoopBack { .. }) {
                continue;
            }
            self.for_each_successor(index, |next| successors.push(next));
            for next in successors.drain(..) {
                ensure!(index < next.0 && next.index() < self.instrs.len(), "{index} goes backward or off the end");
                ensure!(!matches!(self.instrs[next.index()], Instr::Catch { .. }), "{index} leads to a Catch");
                ensure!(!enters_loop(index, next), "{index} jumps into a loop");
                reached[next.index()] = true;
            }
        }
        Ok(())
    }
}
