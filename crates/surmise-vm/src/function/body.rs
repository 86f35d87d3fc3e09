//! A function's bytecode as one realm runs it: with its constants as cells, and its feedback.

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use surmise_bytecode::{
    AllocationSite, Constant, ConstantArrayId, FunctionBytecode, FunctionId, FunctionTemplate, Instr, LiteralId,
    ObjectLiteral, PropertyName, RegExpId, WellKnownSymbol,
};

use crate::cache::{CallSite, ElementSite, Embedded, GlobalSite, PropertySite, Seen};
use crate::interpreter::Frame;
use crate::operations::long;
use crate::{
    Array, Attributes, Code, Context, Integrity, JsBigInt, JsResult, Marker, Object, Shape, Tenured, Throw, Trace,
    Value,
};

trait JitData: Trace + Any {}
impl<T: Trace + Any> JitData for T {}

#[repr(C)]
pub struct Body {
    pub instrs: *const Instr,
    /// Counts down as the function runs; below zero, the JIT is asked what to do.
    pub budget: Cell<i32>,
    /// What each call takes from the budget.
    pub entry_cost: i32,
    pub calls: Cell<u32>,
    pub frame_bytes: u32,
    pub parameter_count: u32,
    pub local_count: u32,
    pub constants: Box<[Value]>,
    /// One for each instruction.
    pub seen: Box<[Cell<Seen>]>,
    /// For each branch site: how often it fell through, and how often it jumped. A switch case uses the second.
    pub branches: Box<[[Cell<u32>; 2]]>,
    pub property_sites: Box<[PropertySite]>,
    pub element_sites: Box<[ElementSite]>,
    pub call_sites: Box<[CallSite]>,
    pub global_sites: Box<[GlobalSite]>,
    allocation_sites: Box<[Cell<u32>]>,
    /// The inner functions' code, the literals' shapes, the models of regexps and constant arrays, and the template
    /// objects, each made on first use.
    cells: Box<[Tenured<Option<Value>>]>,
    pub embedded: Embedded,
    pub code: Code,
    pub bytecode: Arc<FunctionBytecode>,
    jit_data: OnceCell<Box<dyn JitData>>,
    counted_bytes: usize,
}

fn filled<T: Default>(count: usize) -> Box<[T]> {
    std::iter::repeat_with(T::default).take(count).collect()
}

impl Context {
    pub(crate) fn constant_value(&self, constant: &Constant) -> JsResult<Value> {
        Ok(match constant {
            Constant::Number(number) => Value::number(*number),
            Constant::String(text) => self.intern_text(text).into(),
            Constant::BigInt(digits, radix) => {
                JsBigInt::new(self, &long::parse(self, digits.as_bytes(), (*radix).into())?.into())?.into()
            }
        })
    }
}

impl Body {
    /// About what a body takes, with its bytecode.
    pub(super) fn estimated_bytes(bytecode: &FunctionBytecode) -> usize {
        // Each site has its feedback here, and its name or range in the bytecode.
        let sites = bytecode.property_sites.len() * (size_of::<PropertySite>() + size_of::<PropertyName>())
            + bytecode.element_site_count as usize * size_of::<ElementSite>()
            + bytecode.call_sites.len() * size_of::<CallSite>()
            + bytecode.global_sites.len() * size_of::<GlobalSite>();
        1024 + bytecode.instrs.len() * 32 + sites + bytecode.functions.len() * size_of::<FunctionTemplate>()
    }

    /// Collections must be paused until the body is attached to its code.
    pub(super) fn new(cx: &Context, code: Code, bytecode: Arc<FunctionBytecode>) -> JsResult<Body> {
        let constants = bytecode.constants.iter().map(|constant| cx.constant_value(constant));
        let key_of = |name: &PropertyName| match name {
            PropertyName::String(text) => cx.key_from_text(text),
            PropertyName::Symbol(WellKnownSymbol::Iterator) => cx.symbols.iterator,
            PropertyName::Symbol(WellKnownSymbol::AsyncIterator) => cx.symbols.async_iterator,
            PropertyName::Symbol(WellKnownSymbol::HasInstance) => cx.symbols.has_instance,
            PropertyName::Symbol(WellKnownSymbol::Dispose) => cx.symbols.dispose,
            PropertyName::Symbol(WellKnownSymbol::AsyncDispose) => cx.symbols.async_dispose,
        };
        let body = Body {
            instrs: bytecode.instrs.as_ptr(),
            budget: Cell::new(cx.jit().map_or(i32::MAX, |jit| jit.first_budget())),
            entry_cost: (bytecode.instrs.len() / 2).min(100) as i32 + 8,
            calls: Cell::new(0),
            frame_bytes: size_of::<Frame>() as u32 + u32::from(bytecode.register_count) * 8,
            parameter_count: bytecode.parameter_count.into(),
            local_count: bytecode.local_count.into(),
            constants: constants.collect::<JsResult<_>>()?,
            seen: filled(bytecode.instrs.len()),
            branches: filled(bytecode.branch_site_count as usize),
            property_sites: bytecode.property_sites.iter().map(|name| PropertySite::new(cx, key_of(name))).collect(),
            element_sites: filled(bytecode.element_site_count as usize),
            call_sites: filled(bytecode.call_sites.len()),
            global_sites: bytecode
                .global_sites
                .iter()
                .map(|name| GlobalSite::new(cx, cx.key_from_text(name)))
                .collect(),
            allocation_sites: filled(bytecode.allocation_site_count as usize),
            cells: filled(
                bytecode.functions.len()
                    + bytecode.object_literals.len()
                    + bytecode.regexps.len()
                    + bytecode.constant_arrays.len()
                    + bytecode.templates.len(),
            ),
            embedded: Embedded::default(),
            code,
            jit_data: OnceCell::new(),
            counted_bytes: Body::estimated_bytes(&bytecode),
            bytecode,
        };
        cx.heap.add_external(body.counted_bytes);
        Ok(body)
    }

    /// What the JIT keeps about this function.
    pub fn jit_data<T: Trace + Default + 'static>(&self) -> &T {
        let data: &dyn Any = &**self.jit_data.get_or_init(|| Box::new(T::default()));
        data.downcast_ref().expect("a runtime has one JIT")
    }

    #[inline(always)]
    pub fn index_of(&self, instr: *const Instr) -> u32 {
        ((instr as usize - self.instrs as usize) / size_of::<Instr>()) as u32
    }

    #[inline(always)]
    pub fn note(&self, instr: *const Instr, seen: Seen) {
        let place = &self.seen[self.index_of(instr) as usize];
        place.set(place.get() | seen);
    }

    #[inline]
    fn cell(&self, cx: &Context, index: usize, create: impl FnOnce() -> JsResult<Value>) -> JsResult<Value> {
        self.cells[index].get().map_or_else(
            || {
                let value = create()?;
                self.cells[index].set(cx, Some(value));
                Ok(value)
            },
            Ok,
        )
    }

    #[inline]
    pub fn inner_code(&self, cx: &Context, function: FunctionId) -> Code {
        let (outer, template) = (self.code, &self.bytecode.functions[function.index()]);
        let create = || Ok(outer.inner(cx, template.clone()).into());
        self.cell(cx, function.index(), create).ok().and_then(Value::cast).expect("making code cannot fail")
    }

    #[inline]
    pub fn literal_shape(&self, cx: &Context, literal: LiteralId) -> Shape {
        let create = || {
            let ObjectLiteral { keys, capacity } = &self.bytecode.object_literals[literal.index()];
            let root = self.code.realm().plain_shape(cx, *capacity);
            Ok(keys
                .iter()
                .fold(root, |shape, key| shape.with_property(cx, cx.key_from_text(key), Attributes::DEFAULT))
                .into())
        };
        let index = self.bytecode.functions.len() + literal.index();
        self.cell(cx, index, create).ok().and_then(Value::cast).expect("making a shape cannot fail")
    }

    #[inline]
    pub fn allocation_site(&self, cx: &Context, site: AllocationSite) -> u32 {
        let site = &self.allocation_sites[site.index()];
        if site.get() == 0 {
            site.set(cx.allocation_sites.create());
        }
        site.get()
    }

    fn regexp_place(&self, regexp: RegExpId) -> usize {
        self.bytecode.functions.len() + self.bytecode.object_literals.len() + regexp.index()
    }

    /// What a literal's evaluation copies, once there has been one.
    #[inline]
    pub fn regexp_model(&self, regexp: RegExpId) -> Option<Object> {
        self.cells[self.regexp_place(regexp)].get()?.as_object()
    }

    pub fn new_regexp(&self, cx: &Context, regexp: RegExpId) -> JsResult<Value> {
        let model = self.regexp_model(regexp).map_or_else(|| self.compile_regexp(cx, regexp), Ok)?;
        Ok((cx.library.new_regexp)(cx, model).into())
    }

    #[cold]
    fn compile_regexp(&self, cx: &Context, regexp: RegExpId) -> JsResult<Object> {
        let literal = &self.bytecode.regexps[regexp.index()];
        let model = (cx.library.compile_regexp)(cx, cx.intern_text(&literal.pattern), cx.intern_text(&literal.flags))?;
        self.cells[self.regexp_place(regexp)].set(cx, Some(model.into()));
        Ok(model)
    }

    /// Undefined after the literal's first evaluation, and then its model.
    pub(crate) fn constant_array_place(&self, array: ConstantArrayId) -> &Tenured<Option<Value>> {
        &self.cells[self.regexp_place(RegExpId(0)) + self.bytecode.regexps.len() + array.index()]
    }

    pub(crate) fn template_place(&self, index: usize) -> &Tenured<Option<Value>> {
        &self.cells[self.cells.len() - 1 - index]
    }

    pub fn template_object(&self, cx: &Context, index: usize) -> JsResult<Value> {
        self.cell(cx, self.cells.len() - 1 - index, || {
            let strings = &self.bytecode.templates[index];
            let (cooked, raw) = (Array::new(cx), Array::new(cx));
            for (cooked_text, raw_text) in strings.cooked.iter().zip(&strings.raw) {
                cooked.push(cx, cooked_text.as_ref().map_or(Value::UNDEFINED, |text| cx.intern_text(text).into()))?;
                raw.push(cx, cx.intern_text(raw_text))?;
            }
            cooked.add_property(cx, cx.key("raw"), raw, Attributes::empty());
            [raw, cooked].iter().for_each(|array| array.restrict(cx, Integrity::Frozen));
            cx.note_template_object(self.code, index);
            Ok(cooked.into())
        })
    }

    /// The TypeError for a call site whose callee is no function, or no constructor.
    #[cold]
    pub fn not_callable(&self, cx: &Context, site: surmise_bytecode::CallSite, expected: &str) -> Throw {
        let text = self.bytecode.callee_text(site);
        match self.bytecode.call_sites[site.index()].is_iteration {
            true => cx.type_error(format!("{text} is not iterable")),
            false => cx.type_error(format!("{text} is not a {expected}")),
        }
    }

    /// `CreateThis`.
    #[inline]
    pub fn create_this(
        &self,
        cx: &Context,
        site: surmise_bytecode::CallSite,
        callee: Value,
        new_target: Value,
    ) -> JsResult<Value> {
        let constructor = callee.as_object().filter(|callee: &Object| callee.is_constructor(cx));
        let constructor = constructor.ok_or_else(|| self.not_callable(cx, site, "constructor"))?;
        self.call_sites[site.index()].create_this(cx, constructor, new_target)
    }

    /// Any call instruction, with feedback.
    #[inline]
    pub fn call(
        &self,
        cx: &Context,
        site: surmise_bytecode::CallSite,
        callee: Value,
        this: Value,
        arguments: &[Value],
        new_target: Value,
    ) -> JsResult<Value> {
        let function = callee
            .as_object()
            .filter(|callee| callee.is_callable())
            .ok_or_else(|| self.not_callable(cx, site, "function"))?;
        let site = &self.call_sites[site.index()];
        match function.cast::<crate::Closure>() {
            Some(closure) => {
                site.record(cx, callee, Some(closure.code()));
                function.enter(cx, this, arguments, new_target)
            }
            None => site.enter_native(cx, function, this, arguments, new_target),
        }
    }

    pub(super) fn trace(&self, marker: &mut Marker) {
        let Body {
            instrs: _,
            budget: _,
            entry_cost: _,
            calls: _,
            frame_bytes: _,
            parameter_count: _,
            local_count: _,
            seen: _,
            branches: _,
            allocation_sites: _,
            code: _,
            bytecode: _,
            constants,
            property_sites,
            element_sites,
            call_sites,
            global_sites,
            cells,
            embedded,
            jit_data,
            counted_bytes,
        } = self;
        constants.trace(marker);
        property_sites.trace(marker);
        element_sites.trace(marker);
        call_sites.trace(marker);
        global_sites.trace(marker);
        cells.trace(marker);
        embedded.trace(marker);
        jit_data.get().inspect(|data| data.trace(marker));
        if let Some(tracer) = marker.tracer() {
            tracer.charge(counted_bytes / 2);
        }
    }

    pub(crate) fn release(&self, cx: &Context) {
        cx.heap.remove_external(self.counted_bytes);
        self.allocation_sites.iter().for_each(|site| cx.allocation_sites.release(site.get()));
        self.call_sites.iter().for_each(|site| site.release(cx));
    }
}
