//! `DataView`, over a buffer of fixed length. Every target is little-endian.

use surmise_optimizer::{Accept, AliasClass, Barrier, Condition, Op, ValueId, Width};
use surmise_vm::{ElementType, ShapeFlags, layout};

use crate::builder::GraphBuilder;
use crate::builder::elements::width_of;
use crate::lower::MachineOp;
use crate::speculation::Reason;

/// How an element is moved between the buffer and a register.
#[derive(Clone, Copy)]
struct Transfer {
    width: Width,
    is_swapped: bool,
}

impl GraphBuilder<'_> {
    /// Guards that the value is a view, and gives its [fixed length](surmise_vm::DataView).
    fn fixed_view_length(&mut self, view: ValueId) -> Option<ValueId> {
        let cx = self.cx;
        let shapes = self.hinted_shapes(view)?;
        let are_views = shapes.iter().all(|&id| cx.shape(id).is_some_and(|shape| shape.has(ShapeFlags::DATA_VIEW)));
        if !are_views || self.losses(Reason::OutOfBounds) > 0 {
            return None;
        }
        self.check_shapes(view, &shapes, Reason::WrongShape);
        self.require_attached(view, &shapes, layout::DATA_VIEW_BUFFER);
        Some(self.load(view, layout::DATA_VIEW_FIXED_LENGTH, Width::Int32, AliasClass::Immutable))
    }

    pub(super) fn view_length(&mut self, view: ValueId) -> Option<ValueId> {
        let length = self.fixed_view_length(view)?;
        let is_fixed = self.compare_with(Condition::NotEqual, length, -1);
        self.guard(is_fixed, true, Reason::OutOfBounds);
        Some(self.box_int(length))
    }

    /// Builds an access for the byte order that the flag asks for, or one for each if that is not known.
    fn by_byte_order(
        &mut self,
        element: ElementType,
        little_endian: Option<ValueId>,
        [view, index]: [ValueId; 2],
        access: &dyn Fn(&mut Self, ValueId, Transfer) -> ValueId,
    ) -> Option<ValueId> {
        let [big, little] = [false, true].map(|order| Self::transfer(element, order));
        let flag = little_endian.unwrap_or_else(|| self.undefined());
        let is_little = self.truthiness(flag);
        if let Some(known) = self.ir.as_int32(is_little) {
            let transfer = if known != 0 { little? } else { big? };
            let address = self.view_address(element, view, index)?;
            return Some(access(self, address, transfer));
        }
        let (big, little, address) = (big?, little?, self.view_address(element, view, index)?);
        Some(self.choose(is_little, 0.5, |this| access(this, address, little), |this| access(this, address, big)))
    }

    fn transfer(element: ElementType, is_little_endian: bool) -> Option<Transfer> {
        let is_swapped = !is_little_endian && element.size() > 1;
        let width = match element {
            ElementType::BigInt64 | ElementType::BigUint64 => Width::Word,
            ElementType::Float64 if is_swapped => Width::Word,
            ElementType::Float32 if is_swapped => return None,
            _ => width_of(element)?,
        };
        Some(Transfer { width, is_swapped })
    }

    /// The address of an element, guarded to lie within the view.
    fn view_address(&mut self, element: ElementType, view: ValueId, index: ValueId) -> Option<ValueId> {
        let length = self.fixed_view_length(view)?;
        let index = self.index(index);
        let starts = self.with_int(Op::Int32Sub, length, element.size() as i32 - 1);
        let starts = self.with_int(Op::Int32Max, starts, 0);
        let index = self.check(Op::CheckBounds, &[index, starts], Reason::OutOfBounds);
        let data = self.load(view, layout::DATA_VIEW_DATA, Width::Word, AliasClass::Immutable);
        let offset = self.emit(Op::Uint32ToWord, &[index]);
        Some(self.emit(Op::WordAdd, &[data, offset]))
    }

    /// Reverses the bytes of an element in a register, and extends a short one as its width says.
    fn swap_bytes(&mut self, width: Width, item: ValueId) -> ValueId {
        const HALF: i32 = 16;
        if width == Width::Word {
            return self.machine(MachineOp::WordSwapBytes, &[item]);
        }
        let swapped = self.machine(MachineOp::SwapBytes, &[item]);
        match width {
            Width::Int16 => self.with_int(Op::Int32Sar, swapped, HALF),
            Width::Uint16 => self.with_int(Op::Int32Shr, swapped, HALF),
            _ => swapped,
        }
    }

    pub(super) fn get_from_view(
        &mut self,
        element: ElementType,
        view: ValueId,
        index: ValueId,
        little_endian: Option<ValueId>,
    ) -> Option<ValueId> {
        let load = |this: &mut Self, address, transfer| this.load_from_view(element, view, address, transfer);
        self.by_byte_order(element, little_endian, [view, index], &load)
    }

    fn load_from_view(&mut self, element: ElementType, view: ValueId, address: ValueId, transfer: Transfer) -> ValueId {
        let (Transfer { width, is_swapped }, first) = (transfer, self.ir.int32(0));
        let mut item = self.emit(Op::LoadElement { width, class: AliasClass::Buffer }, &[address, first, view]);
        if is_swapped {
            item = self.swap_bytes(width, item);
        }
        match element {
            ElementType::BigInt64 => self.bigint_from_word(item, true),
            ElementType::BigUint64 => self.bigint_from_word(item, false),
            ElementType::Float64 if is_swapped => {
                let float = self.machine(MachineOp::FloatFromBits, &[item]);
                self.box_item(element, float)
            }
            _ => self.box_item(element, item),
        }
    }

    pub(super) fn set_in_view(
        &mut self,
        element: ElementType,
        [view, index, value]: [ValueId; 3],
        little_endian: Option<ValueId>,
    ) -> Option<ValueId> {
        let store = |this: &mut Self, address, transfer| this.store_in_view(element, [view, address, value], transfer);
        self.by_byte_order(element, little_endian, [view, index], &store)
    }

    fn store_in_view(
        &mut self,
        element: ElementType,
        [view, address, value]: [ValueId; 3],
        transfer: Transfer,
    ) -> ValueId {
        let (Transfer { width, is_swapped }, first) = (transfer, self.ir.int32(0));
        let mut item = match element {
            ElementType::BigInt64 | ElementType::BigUint64 => self.low_word(value),
            ElementType::Float32 | ElementType::Float64 => self.float64(value, Accept::Numbers),
            _ => self.truncate(value, Accept::Numbers),
        };
        if is_swapped {
            if element == ElementType::Float64 {
                item = self.machine(MachineOp::FloatToBits, &[item]);
            }
            item = self.swap_bytes(width, item);
        }
        let store = Op::StoreElement { width, class: AliasClass::Buffer, barrier: Barrier::None };
        self.emit(store, &[address, first, item, view]);
        self.undefined()
    }
}
