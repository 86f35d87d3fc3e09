//! From a load, by way of the arrays that it met, to the places that made those arrays slow.

use std::collections::BTreeSet;
use std::ptr;

use surmise_explain::{Act, ArrayFault, ArrayLoad, Origin};
use surmise_remarks::Position;
use surmise_vm::Intrinsic;
use surmise_vm::bytecode::Instr;
use surmise_vm::cache::{ElementFlags, ElementSite};

use super::Reader;
use super::instructions::REACH;
use crate::explain::clues::Met;
use crate::explain::log::Spot;

impl Reader<'_> {
    pub(super) fn find_births(&mut self) {
        for function in 0..self.log.codes.len() {
            let body = self.body(function);
            for (index, instr) in (0..).zip(&body.bytecode.instrs) {
                let site = match *instr {
                    Instr::NewArray { site, .. } | Instr::NewConstantArray { site, .. } => {
                        body.allocation_site(self.vm, site)
                    }
                    Instr::Call { site, .. } | Instr::CallPlain { site, .. } | Instr::Construct { site, .. } => {
                        let site = &body.call_sites[site.index()];
                        if site.first.get().callee.present().and_then(|it| it.intrinsic())
                            != Some(Intrinsic::ArrayConstructor)
                        {
                            continue;
                        }
                        site.allocation_site(self.vm)
                    }
                    _ => continue,
                };
                self.births.insert(site, (function, index));
            }
        }
    }

    pub(super) fn array_loads(&self, spot: Spot, loads: &mut Vec<ArrayLoad>) {
        if let Instr::GetElement { site, .. } | Instr::GetElementForIn { site, .. } = self.instr(spot) {
            let site = &self.body(spot.0).element_sites[site.index()];
            self.read_site(site, || (self.position(spot), self.is_usual(spot)), loads);
        }
    }

    /// A load in `forEach` or its kin stands at the call.
    pub(super) fn add_self_hosted_loads(&self, loads: &mut Vec<ArrayLoad>) {
        for code in &self.log.builtins {
            let (caller, offset) = code.visible_place(0);
            let Some(caller) = self.log.number(caller) else { continue };
            let sites = code.existing_body().into_iter().flat_map(|body| &body.element_sites);
            sites.for_each(|site| self.read_site(site, || (self.position_of((caller, offset)), false), loads));
        }
    }

    fn read_site(&self, site: &ElementSite, place: impl Fn() -> (Position, bool), loads: &mut Vec<ArrayLoad>) {
        let found_holes = site.flags.get().contains(ElementFlags::HOLE);
        for met in self.clues.loads.get(&ptr::from_ref(site).addr()).into_iter().flatten() {
            let causes = self.causes(met, found_holes);
            if met.fault != ArrayFault::Holey || found_holes || !causes.is_empty() {
                let ((position, is_usual), fault) = (place(), met.fault);
                loads.push(ArrayLoad { position, fault, causes, is_usual });
            }
        }
    }

    fn causes(&self, met: &Met, found_holes: bool) -> Vec<Origin> {
        let birth = self.births.get(&met.allocation_site).copied();
        let first = self.clues.first_changes.get(&(met.allocation_site, met.fault)).copied();
        let born = |spot, act| Origin { position: self.position(spot), act };
        match (met.change, first, birth) {
            (Some(change), ..) => vec![self.origin(change)],
            (_, Some(first), _) => {
                [self.origin(first)].into_iter().chain(birth.map(|it| born(it, Act::Heir))).collect()
            }
            (.., Some(birth))
                if met.fault != ArrayFault::Holey
                    || matches!(self.instr(birth), Instr::NewArray { .. } | Instr::NewConstantArray { .. }) =>
            {
                vec![born(birth, Act::Literal)]
            }
            (.., Some(birth)) if found_holes || !self.is_filled(birth) => vec![born(birth, Act::SizedArray)],
            // A built-in has copied it from another array, whose holes are known only if one place made them all.
            (.., None) if found_holes => {
                let changes = self.clues.first_changes.iter().filter(|((_, fault), _)| *fault == met.fault);
                let spots: BTreeSet<_> = changes.map(|(_, &spot)| spot).collect();
                spots.iter().filter(|_| spots.len() == 1).map(|&spot| self.origin(spot)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// `new Array(n).fill(x)` is the usual way to get an array of a size, and leaves no hole.
    fn is_filled(&self, (function, index): Spot) -> bool {
        let body = self.body(function);
        body.bytecode.instrs[index as usize..].iter().take(REACH).any(|instr| {
            matches!(instr, Instr::GetProperty { site, .. } if body.property_sites[site.index()].key.display(self.vm) == "fill")
        })
    }
}
