//! Executes a graph, and panics where machine code would do something unsafe: a wrong unboxing or type, a load from no
//! object, an allocation beyond its reservation, or a missing barrier.

use rustc_hash::FxHashMap;

use super::language::{REGISTERS, Registers, World};
use crate::passes::simplify::evaluate;
use crate::*;

pub struct Machine<'a> {
    graph: &'a Graph,
    world: &'a mut World,
    parameters: Registers,
    values: Table<ValueId, Option<Constant>>,
    reserved: u32,
    /// The objects from here on were allocated since the last collection point.
    first_young: usize,
}

impl Machine<'_> {
    /// Runs until an exit is taken, and returns the frame's id and its registers.
    pub fn run(graph: &Graph, world: &mut World, parameters: Registers) -> (usize, Registers) {
        let (values, first_young) = (Table::filled(graph.value_count(), None), world.objects.len());
        let mut machine = Machine { graph, world, parameters, values, reserved: 0, first_young };
        let mut block = Graph::ENTRY;
        loop {
            for &value in &graph[block].body {
                if machine.execute(value).is_none() {
                    return machine
                        .deoptimize(graph[value].exit.unwrap_or_else(|| panic!("{value} cannot be executed")));
                }
            }
            let condition = graph[graph.terminator(block)].args.first().map(|&condition| machine.get(condition));
            let next = graph[block].succs[usize::from(condition == Some(Constant::Int32(0)))];
            let edge = graph.pred_index(next, block);
            let inputs: Vec<_> = graph[next].phis.iter().map(|&phi| machine.get(graph[phi].args[edge])).collect();
            graph[next].phis.iter().zip(inputs).for_each(|(&phi, input)| machine.set(phi, input));
            block = next;
        }
    }

    fn get(&self, value: ValueId) -> Constant {
        self.graph.as_constant(value).or(self.values[value]).expect("a value is defined before its use")
    }

    fn set(&mut self, value: ValueId, result: Constant) {
        let Inst { rep, ty, .. } = self.graph[value];
        let fits = type_of(result).is(ty) || (rep, ty) == (Rep::Int32, Type::INT32);
        assert!(result.rep() == rep && fits, "{value} is {result:?}");
        self.values[value] = Some(result);
    }

    /// Returns `None` to take the exit.
    fn execute(&mut self, value: ValueId) -> Option<()> {
        let graph = self.graph;
        let Inst { op, flags, .. } = graph[value];
        let args: Vec<_> = graph[value].args.iter().map(|&arg| self.get(arg)).collect();
        if graph.effects(value).has(Traits::COLLECTS) {
            (self.reserved, self.first_young) = (0, self.world.objects.len());
        }
        let is_young = matches!(args.first(), Some(&Constant::Cell(index)) if index as usize >= self.first_young);
        let object = args.first().and_then(|&first| self.world.object(first));
        assert!(object.is_some() || !flags.contains(Flags::KNOWN_CELL), "{value} has no cell");
        let has_shape_in =
            |shapes| object.as_ref().is_some_and(|object| graph.shapes(shapes).contains(&ShapeId(object.shape)));
        let truth = |holds: bool| Constant::Int32(holds.into());
        let result = match op {
            Op::Jump | Op::Branch | Op::Poll | Op::LoopAnchor => return Some(()),
            Op::Deoptimize => return None,
            Op::Parameter { index } => self.parameters[index as usize],
            Op::CheckShape { shapes } => return has_shape_in(shapes).then_some(()),
            Op::CompareShape { shapes } => truth(has_shape_in(shapes)),
            Op::TransitionElements { from, to, .. } => {
                object.into_iter().filter(|object| object.shape == from.0).for_each(|object| object.shape = to.0);
                return Some(());
            }
            Op::StoreShape { shape, barrier } => {
                assert!(barrier == Barrier::Needed || is_young, "{value} needs its barrier");
                object?.shape = shape.0;
                return Some(());
            }
            Op::LoadField { offset, .. } => object?.words[offset as usize / 8 - 1],
            Op::StoreField { offset, barrier, .. } => {
                assert!(
                    barrier == Barrier::Needed || is_young || type_of(args[1]) != Type::OBJECT,
                    "{value} needs its barrier"
                );
                object?.words[offset as usize / 8 - 1] = args[1];
                return Some(());
            }
            Op::Allocate { header, reserve } => {
                self.reserved = self.reserved.max(reserve).checked_sub(CellHeader::bytes(args.len()))?;
                self.world.allocate(header.shape?.0, args)
            }
            Op::Call { .. } => {
                self.world.call(args[0]);
                Constant::Undefined
            }
            Op::StrictEqual => {
                truth(args[0].number().zip(args[1].number()).map_or(args[0] == args[1], |(a, b)| a == b))
            }
            Op::WordEqual => truth(args[0] == args[1]),
            _ => evaluate(op, &args)?,
        };
        self.set(value, result);
        Some(())
    }

    fn deoptimize(&mut self, exit: Exit) -> (usize, Registers) {
        let (graph, mut registers, mut built) = (self.graph, [Constant::Hole; REGISTERS], FxHashMap::default());
        for &(slot, value) in graph.frames(exit.state).flat_map(|state| &graph[state].values) {
            let recovered = self.recover(value, &mut built);
            registers[slot as usize] = recovered.number().map_or(recovered, Constant::tagged_number);
        }
        (graph[exit.state].frame as usize, registers)
    }

    fn recover(&mut self, value: ValueId, built: &mut FxHashMap<ValueId, Constant>) -> Constant {
        let inst = &self.graph[value];
        match inst.op {
            _ if built.contains_key(&value) => built[&value],
            Op::VirtualObject { header } => {
                let object = self.world.allocate(header.shape.unwrap().0, Vec::new());
                built.insert(value, object);
                let words = inst.args.iter().map(|&word| self.recover(word, built)).collect();
                self.world.object(object).unwrap().words = words;
                object
            }
            Op::Recover { how } => {
                let args: Vec<_> = inst.args.iter().map(|&arg| self.recover(arg, built).number().unwrap()).collect();
                Constant::tagged_number(match how {
                    Recovery::Boolean => return Constant::Boolean(args[0] != 0.0),
                    Recovery::Int32 | Recovery::Double | Recovery::HoleyDouble | Recovery::Number => args[0],
                    Recovery::Uint32 => (args[0] as i32 as u32).into(),
                    Recovery::Sum => args[0] + args[1],
                    Recovery::Difference => args[0] - args[1],
                    Recovery::Product => args[0] * args[1],
                })
            }
            _ => self.get(value),
        }
    }
}

fn type_of(value: Constant) -> Type {
    if matches!(value, Constant::Cell(_)) { Type::OBJECT } else { value.ty() }
}
