//! A toy bytecode with JavaScript's numbers and shaped objects, its interpreter, and a generator of programs.

use crate::Constant;

pub const NUMBERS: usize = 4;
pub const OBJECTS: usize = 3;
const MAX_DEPTH: usize = 3;
/// Numbers, then objects, then a counter for each level of nesting.
pub const REGISTERS: usize = NUMBERS + OBJECTS + MAX_DEPTH;
/// No object leaves this shape, which is the last.
pub const STABLE_SHAPE: u32 = 3;

pub type Registers = [Constant; REGISTERS];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Or,
    And,
    Sar,
    Shr,
    Less,
    Equal,
    /// The left side if it is an index below the right, or else `undefined`.
    Index,
    /// `0 <= left && left < right`, which compiles to branches and a phi.
    Within,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Register(usize),
    Literal(Constant),
}

/// An object has a number and a link. Which comes first depends on its shape.
#[derive(Clone, Copy, Debug)]
pub enum Instruction {
    Move(usize, Source),
    Binary(usize, Operator, Source, Source),
    /// `(a op b) op c`, whose intermediate result is in no register.
    Chain(usize, [Operator; 2], [Source; 3]),
    New {
        target: usize,
        shape: u32,
        fields: [Source; 2],
    },
    Get {
        target: usize,
        object: usize,
        field: usize,
    },
    Set {
        object: usize,
        field: usize,
        value: Source,
    },
    /// Moves an object from shape `from` to `from + 2`, which has the same layout. From 0 that is like an elements
    /// transition, which a program cannot observe.
    Reshape {
        object: usize,
        from: u32,
    },
    /// Yields 1 for an object of shape 1, and 0 for any other object.
    Classify {
        target: usize,
        object: usize,
    },
    Call(usize),
    LoopHeader,
    JumpUnless(Operator, Source, Source, usize),
    Jump(usize),
}

#[derive(Clone, Debug)]
pub struct Object {
    pub shape: u32,
    pub words: Vec<Constant>,
}

#[derive(Clone, Default)]
pub struct World {
    pub objects: Vec<Object>,
    pub output: String,
}

/// What the interpreter has seen at one instruction.
#[derive(Clone, Default)]
pub struct Feedback {
    pub not_int32: bool,
    pub shapes: Vec<u32>,
}

pub fn slot(shape: u32, field: usize) -> usize {
    field ^ (shape as usize & 1)
}

fn number(value: Constant) -> f64 {
    match value {
        Constant::Boolean(truth) => u8::from(truth).into(),
        _ => value.number().unwrap_or(f64::NAN),
    }
}

fn apply(operator: Operator, left: Constant, right: Constant) -> Constant {
    let (a, b) = (number(left), number(right));
    let [x, y] = [a, b].map(|number| number.trunc().rem_euclid(4_294_967_296.0) as u32);
    Constant::tagged_number(match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => a * b,
        Operator::Div => a / b,
        Operator::Mod => a % b,
        Operator::Or => ((x | y) as i32).into(),
        Operator::And => ((x & y) as i32).into(),
        Operator::Sar => (x as i32 >> (y & 31)).into(),
        Operator::Shr => (x >> (y & 31)).into(),
        Operator::Less => return Constant::Boolean(a < b),
        Operator::Within => return Constant::Boolean(0.0 <= a && a < b),
        Operator::Equal if left.number().and(right.number()).is_some() => return Constant::Boolean(a == b),
        Operator::Equal => return Constant::Boolean(left == right),
        Operator::Index if a.fract() == 0.0 && (0.0..b).contains(&a) => a.abs(),
        Operator::Index => return Constant::Undefined,
    })
}

impl World {
    pub fn allocate(&mut self, shape: u32, words: Vec<Constant>) -> Constant {
        self.objects.push(Object { shape, words });
        Constant::Cell(self.objects.len() as u64 - 1)
    }

    pub fn object(&mut self, value: Constant) -> Option<&mut Object> {
        let Constant::Cell(index) = value else { return None };
        Some(&mut self.objects[index as usize])
    }

    /// Writes out everything reachable, with objects numbered as they are met.
    pub fn print(&mut self, roots: &[Constant]) {
        let (mut seen, mut pending) = (Vec::new(), roots.to_vec());
        while let Some(value) = pending.pop() {
            let text = match (seen.iter().position(|&other| other == value), self.object(value)) {
                (Some(index), _) => format!("#{index} "),
                (None, Some(object)) => {
                    seen.push(value);
                    pending.extend(&object.words);
                    format!("shape{} ", object.shape * (object.shape & 1))
                }
                (None, None) => value.number().map_or(format!("{value:?} "), |number| format!("{number:?} ")),
            };
            self.output += &text;
        }
    }

    /// The one function that programs call. It looks at its argument, and changes it.
    pub fn call(&mut self, argument: Constant) {
        self.print(&[argument]);
        if let Some(object) = self.object(argument) {
            object.words[slot(object.shape, 0)] = Constant::TaggedInt32(7);
            object.shape = [0, STABLE_SHAPE][object.shape as usize & 1];
        }
    }

    /// Runs from `pc` to the end, and prints some of the registers.
    pub fn interpret(
        &mut self,
        program: &[Instruction],
        mut pc: usize,
        mut registers: Registers,
        feedback: &mut [Feedback],
    ) {
        while let Some(&code) = program.get(pc) {
            let (seen, before) = (&mut feedback[pc], registers);
            let read = |source| match source {
                Source::Register(register) => before[register],
                Source::Literal(value) => value,
            };
            let mut compute = |operator, a, b| {
                let result = apply(operator, a, b);
                seen.not_int32 |= [a, b, result].iter().any(|value| matches!(value, Constant::TaggedDouble(_)));
                result
            };
            pc += 1;
            match code {
                Instruction::Move(target, source) => registers[target] = read(source),
                Instruction::Binary(target, operator, a, b) => registers[target] = compute(operator, read(a), read(b)),
                Instruction::Chain(target, [first, second], [a, b, c]) => {
                    let inner = compute(first, read(a), read(b));
                    registers[target] = compute(second, inner, read(c));
                }
                Instruction::New { target, shape, fields } => {
                    registers[target] =
                        self.allocate(shape, [0, 1].map(|word| read(fields[slot(shape, word)])).to_vec());
                }
                Instruction::Get { object, .. }
                | Instruction::Set { object, .. }
                | Instruction::Reshape { object, .. }
                | Instruction::Classify { object, .. } => {
                    let Some(object) = self.object(before[object]) else { continue };
                    if !seen.shapes.contains(&object.shape) {
                        seen.shapes.push(object.shape);
                    }
                    match code {
                        Instruction::Get { target, field, .. } => {
                            registers[target] = object.words[slot(object.shape, field)]
                        }
                        Instruction::Set { field, value, .. } => object.words[slot(object.shape, field)] = read(value),
                        Instruction::Reshape { from, .. } if object.shape == from => object.shape += 2,
                        Instruction::Classify { target, .. } => {
                            registers[target] = Constant::TaggedInt32((object.shape == 1).into())
                        }
                        _ => {}
                    }
                }
                Instruction::Call(argument) => self.call(before[argument]),
                Instruction::JumpUnless(test, a, b, _)
                    if compute(test, read(a), read(b)) == Constant::Boolean(true) => {}
                Instruction::JumpUnless(.., target) | Instruction::Jump(target) => pc = target,
                Instruction::LoopHeader => {}
            }
        }
        self.print(&registers[1..=NUMBERS]);
    }
}

/// Xorshift, so that a seed always gives the same program.
pub struct Generator(u64);

impl Generator {
    pub fn new(seed: u64) -> Generator {
        Generator(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        for shift in [13, -7i32, 17] {
            self.0 ^= if shift > 0 { self.0 << shift } else { self.0 >> -shift };
        }
        (self.0 >> 20) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn literal(&mut self) -> Constant {
        let edges = [-0.0, 0.5, -1.0, 31.0, 255.0, 65536.0, 2147483647.0, 2147483646.0, -2147483648.0, 4294967295.0];
        Constant::tagged_number(if self.below(5) == 0 { self.pick(&edges) } else { self.below(7) as f64 - 1.0 })
    }

    fn operand(&mut self) -> Source {
        match self.below(6) {
            0 | 1 => Source::Literal(self.literal()),
            2 => Source::Register(NUMBERS + OBJECTS + self.below(MAX_DEPTH)),
            _ => Source::Register(self.below(NUMBERS)),
        }
    }

    fn object(&mut self) -> usize {
        NUMBERS + self.below(OBJECTS)
    }

    /// A heap of linked objects, and registers that may share them.
    pub fn inputs(&mut self) -> (World, Registers) {
        let (mut world, mut registers) = (World::default(), [Constant::TaggedInt32(0); REGISTERS]);
        for _ in 0..OBJECTS {
            let (shape, fields) =
                (self.pick(&[0, 0, 1, 1, 2, 3]), [self.literal(), Constant::Cell(self.below(OBJECTS) as u64)]);
            world.allocate(shape, [0, 1].map(|word| fields[slot(shape, word)]).to_vec());
        }
        registers[..NUMBERS].fill_with(|| self.literal());
        registers[NUMBERS..][..OBJECTS].fill_with(|| match self.below(3 * OBJECTS + 1) {
            0 => Constant::Undefined,
            index => Constant::Cell((index % OBJECTS) as u64),
        });
        (world, registers)
    }

    pub fn statements(&mut self, program: &mut Vec<Instruction>, count: usize, depth: usize) {
        use Operator::*;
        for _ in 0..count {
            let (target, object, other) = (self.below(NUMBERS), self.object(), self.object());
            let (a, b, link) = (self.operand(), self.operand(), Source::Register(other));
            let operator = self.pick(&[Add, Add, Add, Sub, Sub, Mul, Mul, Div, Mod, Or, And, Sar, Shr]);
            let code = match self.below(if depth < MAX_DEPTH { 22 } else { 17 }) {
                0..=3 => Instruction::Binary(target, operator, a, b),
                4 | 5 => Instruction::Chain(
                    target,
                    [operator, self.pick(&[Or, And, Shr, Add, Index])],
                    [a, b, self.operand()],
                ),
                6 => self.pick(&[
                    Instruction::Move(target, a),
                    Instruction::Move(object, link),
                    Instruction::Binary(target, Index, a, b),
                ]),
                7 | 8 => Instruction::New { target: object, shape: self.below(4) as u32, fields: [a, link] },
                9 | 10 => Instruction::Get { target, object, field: 0 },
                11 => Instruction::Classify { target, object },
                12 => Instruction::Get { target: other, object, field: 1 },
                13 => Instruction::Set { object, field: 0, value: a },
                14 => self.pick(&[
                    Instruction::Set { object, field: 1, value: link },
                    Instruction::Set { object, field: 0, value: a },
                ]),
                15 => Instruction::Reshape { object, from: self.below(2) as u32 },
                16 => self.pick(&[
                    Instruction::Call(object),
                    Instruction::Call(target),
                    Instruction::Binary(target, Less, a, b),
                ]),
                17..=19 => {
                    let tests = [
                        (Less, a, b),
                        (Less, a, b),
                        (Within, a, b),
                        (Equal, a, b),
                        (Equal, Source::Register(object), link),
                    ];
                    let test = self.pick(&tests);
                    self.conditional(program, test, depth);
                    continue;
                }
                _ => {
                    self.repetition(program, depth);
                    continue;
                }
            };
            program.push(code);
        }
    }

    /// Appends a jump to be patched, then some statements. Returns where the jump is.
    fn skippable(&mut self, program: &mut Vec<Instruction>, depth: usize) -> usize {
        let (start, count) = (program.len(), self.below(5));
        program.push(Instruction::Jump(0));
        self.statements(program, count, depth + 1);
        start
    }

    fn conditional(&mut self, program: &mut Vec<Instruction>, (test, a, b): (Operator, Source, Source), depth: usize) {
        let (first, second) = (self.skippable(program, depth), self.skippable(program, depth));
        program[first] = Instruction::JumpUnless(test, a, b, second + 1);
        program[second] = Instruction::Jump(program.len());
    }

    /// A loop that counts up or down, and may leave early.
    fn repetition(&mut self, program: &mut Vec<Instruction>, depth: usize) {
        let (index, rising) = (NUMBERS + OBJECTS + depth, self.below(3) > 0);
        let (counter, literal) = (Source::Register(index), |value| Source::Literal(Constant::TaggedInt32(value)));
        let (low, high) = (literal(self.below(2) as i32), literal(self.below(5) as i32));
        program.extend([Instruction::Move(index, if rising { low } else { high }), Instruction::LoopHeader]);
        let test = self.skippable(program, depth);
        let early_exit = (self.below(3) == 0).then(|| self.skippable(program, depth));
        let step = Instruction::Binary(index, if rising { Operator::Add } else { Operator::Sub }, counter, literal(1));
        program.extend([step, Instruction::Jump(test - 1)]);
        let (a, b) = if rising { (counter, high) } else { (low, counter) };
        program[test] = Instruction::JumpUnless(Operator::Less, a, b, program.len());
        if let Some(exit) = early_exit {
            program[exit] = Instruction::JumpUnless(Operator::Less, self.operand(), self.operand(), program.len());
        }
    }
}
