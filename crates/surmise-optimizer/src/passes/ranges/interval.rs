//! Intervals of integers, and what each op does to them.

use crate::ir::*;

/// Both ends are included. They are wider than int32, so that overflow shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub(super) const INT32: Interval = Interval::new(i32::MIN as i64, i32::MAX as i64);

    pub(super) const fn new(low: i64, high: i64) -> Interval {
        Interval { low, high }
    }

    fn spanning<const N: usize>(points: [i64; N]) -> Interval {
        points.into_iter().fold(Interval::new(i64::MAX, i64::MIN), |all, point| all.union(Interval::new(point, point)))
    }

    pub(super) fn union(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// An empty result means that the code is unreachable, so any interval will do.
    pub(super) fn intersection(self, other: Interval) -> Interval {
        let common = Interval::new(self.low.max(other.low), self.high.min(other.high));
        if common.low <= common.high { common } else { self }
    }

    pub(super) fn fits(self) -> bool {
        self.union(Interval::INT32) == Interval::INT32
    }

    pub(super) fn contains(self, integer: i64) -> bool {
        (self.low..=self.high).contains(&integer)
    }

    fn magnitude(self) -> i64 {
        self.low.abs().max(self.high.abs())
    }

    /// The result of an op before any wrapping or overflow check. `a` and `b` are its first two operands.
    pub(super) fn of(op: Op, a: Interval, b: Interval) -> Interval {
        use Op::*;
        let shift = (b.low == b.high).then_some(b.low & 31);
        let up_to = |high| Interval::new(0, high);
        match op {
            CheckedAdd | Int32Add => Interval::new(a.low + b.low, a.high + b.high),
            CheckedSub | Int32Sub => Interval::new(a.low - b.high, a.high - b.low),
            CheckedMul { .. } | Int32Mul => {
                Interval::spanning([a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high])
            }
            CheckedNeg | Int32Neg => Interval::new(-a.high, -a.low),
            CheckedAbs | Int32Abs => up_to(a.magnitude()),
            CheckedDiv | Int32Div if b.low > 0 => Interval::spanning([a.low / b.low, a.high / b.low, 0]),
            CheckedMod | Int32Mod => {
                let limit = (b.magnitude() - 1).max(0);
                Interval::new(a.low.clamp(-limit, 0), a.high.clamp(0, limit))
            }
            Uint32Mod if b.low >= 0 => up_to((b.high - 1).max(0)),
            Int32And if a.low >= 0 && b.low >= 0 => up_to(a.high.min(b.high)),
            Int32And if a.low >= 0 || b.low >= 0 => up_to(if a.low >= 0 { a.high } else { b.high }),
            Int32Or | Int32Xor if a.low >= 0 && b.low >= 0 => {
                up_to((a.high.max(b.high) as u64 + 1).next_power_of_two() as i64 - 1)
            }
            Int32Shl => shift.map_or(Interval::INT32, |by| Interval::new(a.low << by, a.high << by)),
            Int32Shr if a.low < 0 => shift.map_or(Interval::INT32, |by| up_to(i64::from(u32::MAX) >> by)),
            Int32Sar | Int32Shr => shift.map_or(a.union(up_to(0)), |by| Interval::new(a.low >> by, a.high >> by)),
            Int32Min => Interval::new(a.low.min(b.low), a.high.min(b.high)),
            Int32Max => Interval::new(a.low.max(b.low), a.high.max(b.high)),
            CheckBounds => up_to((b.high - 1).max(0)).intersection(a),
            CheckedUint32ToInt32 => up_to(Interval::INT32.high).intersection(a),
            StringLength | ArgumentCount => up_to(Interval::INT32.high),
            ClampInt32 | ClampFloat64 => up_to(255),
            CharCodeAt => up_to(0xFFFF),
            LoadField { width, .. } | LoadElement { width, .. } => match width {
                Width::Uint8 => up_to(0xFF),
                Width::Uint16 => up_to(0xFFFF),
                Width::Int8 => Interval::new(-0x80, 0x7F),
                Width::Int16 => Interval::new(-0x8000, 0x7FFF),
                _ => Interval::INT32,
            },
            _ => Interval::INT32,
        }
    }
}
