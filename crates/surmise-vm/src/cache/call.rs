//! The feedback of one call: its targets, with counts.

use std::cell::Cell;

use surmise_collections::sort_by_number;

use crate::function::SelfHostedSite;
use crate::{
    Array, BuiltinId, Closure, Code, Context, ElementsKind, Forget, Intrinsic, JsResult, Layout, Marker, Object, Shape,
    TenuredBox, Trace, Value, Watchpoint, Weak,
};

/// Once this many are listed, a new target pushes out the rarest.
const MAX_TARGETS: usize = 6;

#[repr(C)]
#[derive(Clone, Copy, Trace)]
pub struct Target {
    /// The function, or the hole if several closures of `code` were called.
    pub callee: Value,
    /// `None` for anything but a closure.
    pub code: Option<Code>,
    pub count: u32,
}

impl Target {
    const UNUSED: Target = Target { callee: Value::HOLE, code: None, count: 0 };

    /// Counts the call if this is its target.
    #[inline(always)]
    fn count_if(&mut self, callee: Value, code: Option<Code>) -> bool {
        if self.callee != callee {
            if code.is_none() || self.code != code {
                return false;
            }
            self.callee = Value::HOLE;
        }
        self.count = self.count.wrapping_add(1);
        true
    }
}

// SAFETY: the callee goes in any case, and the code too unless it lives.
unsafe impl Forget for Target {
    fn forget(self, marker: &Marker) -> Target {
        if self.code.is_none() || marker.has_dead(&self.code) {
            Target::UNUSED
        } else {
            Target { callee: Value::HOLE, ..self }
        }
    }
}

/// The place of one target.
#[repr(transparent)]
#[derive(Trace)]
pub struct TargetPlace(Weak<Target>);

impl Default for TargetPlace {
    fn default() -> TargetPlace {
        // SAFETY: it refers to no cell.
        TargetPlace(unsafe { Weak::vacant(Target::UNUSED) })
    }
}

impl TargetPlace {
    #[inline(always)]
    pub fn get(&self) -> Target {
        self.0.get()
    }

    #[inline(always)]
    fn count_if(&self, callee: Value, code: Option<Code>) -> bool {
        // SAFETY: nothing else touches the target while it is counted, and counting adds no reference.
        unsafe { &mut *self.0.as_ptr() }.count_if(callee, code)
    }
}

#[derive(Default, Trace)]
#[checkpoint(keep)]
struct Rare {
    others: TenuredBox<[TargetPlace; MAX_TARGETS - 1]>,
    /// Calls whose target is no longer listed.
    unlisted: Cell<u32>,
    /// For a call of `call` or `apply`: the functions that those were asked to call. Otherwise the site's self-hosted copy.
    forwarded: TenuredBox<CallSite>,
    /// For `new`: the latest `new.target`, and the shape of its instances while the watchpoint holds.
    receiver: Weak<Option<(Value, (Shape, Watchpoint))>>,
    many_new_targets: Cell<bool>,
    allocation_site: Cell<u32>,
    self_hosted: SelfHostedSite,
}

#[repr(C)]
#[derive(Trace)]
#[checkpoint(keep)]
pub struct CallSite {
    pub first: TargetPlace,
    /// A callee for which recording a call is only adding to the first target's count, or the hole.
    pub direct: Weak<Value>,
    rare: TenuredBox<Rare>,
}

impl Default for CallSite {
    fn default() -> CallSite {
        // SAFETY: the hole is no cell.
        let direct = unsafe { Weak::vacant(Value::HOLE) };
        CallSite { first: TargetPlace::default(), direct, rare: TenuredBox::default() }
    }
}

impl CallSite {
    fn rare(&self) -> &Rare {
        self.rare.get_or_default()
    }

    fn others(&self) -> &[TargetPlace] {
        self.rare.get().and_then(|rare| rare.others.get()).map_or(&[], |others| others)
    }

    /// Counts a call of a callable `callee`, whose `code` is given if it is a closure.
    #[inline(always)]
    pub fn record(&self, cx: &Context, callee: Value, code: Option<Code>) {
        if !self.first.count_if(callee, code) {
            self.record_other(cx, callee, code);
        }
    }

    #[inline(never)]
    fn record_other(&self, cx: &Context, callee: Value, code: Option<Code>) {
        if let Some(place) = self.others().iter().find(|place| place.count_if(callee, code)) {
            // The fast path belongs to the commonest target.
            if place.get().count / 2 > self.first.get().count {
                place.0.swap(&self.first.0);
                self.direct.set(cx, Value::HOLE);
            }
            return;
        }
        let new = Target { callee, code, count: 1 };
        if self.first.get().count == 0 {
            self.direct.set(cx, Value::HOLE);
            return self.first.0.set(cx, new);
        }
        let rare = self.rare();
        let rarest =
            rare.others.get_or_default().iter().min_by_key(|place| place.get().count).expect("there are several");
        let (count, unlisted) = (rarest.get().count, rare.unlisted.get());
        // Only now and then, since each newcomer is made old.
        if count == 0 || unlisted.is_multiple_of(16) && count <= unlisted {
            rarest.0.set(cx, new);
            rare.unlisted.set(unlisted.saturating_add(count));
        } else {
            rare.unlisted.set(unlisted.saturating_add(1));
        }
    }

    /// Records a call of something callable that is no closure.
    #[inline]
    pub fn record_native(&self, cx: &Context, callee: Value, this: Value) {
        self.record(cx, callee, None);
        if this.is_callable() && matches!(callee.intrinsic(), Some(Intrinsic::FunctionCall | Intrinsic::FunctionApply))
        {
            self.rare().forwarded.get_or_default().record(cx, this, this.cast().map(Closure::code));
        }
    }

    /// The commonest first.
    pub fn targets(&self) -> Vec<Target> {
        let mut targets: Vec<Target> = [&self.first].into_iter().chain(self.others()).map(TargetPlace::get).collect();
        targets.retain(|target| target.count > 0);
        sort_by_number(&mut targets, |target| u64::MAX - u64::from(target.count));
        targets
    }

    /// How many calls went to targets that [`CallSite::targets`] leaves out.
    pub fn unlisted(&self) -> u32 {
        self.rare.get().map_or(0, |rare| rare.unlisted.get())
    }

    pub fn forwarded(&self) -> Option<&CallSite> {
        self.rare.get()?.forwarded.get()
    }

    pub fn self_hosted_copy(&self, built_in: Value, argument_count: usize) -> Option<Closure> {
        self.rare.get()?.self_hosted.self_hosted_copy(built_in, argument_count)
    }

    /// The only `new.target` for which the site has made a receiver.
    pub fn sole_new_target(&self) -> Option<Value> {
        self.rare.get().filter(|rare| !rare.many_new_targets.get())?.receiver.get().map(|(new_target, _)| new_target)
    }

    /// For `new Array`.
    pub fn allocation_site(&self, cx: &Context) -> u32 {
        let site = &self.rare().allocation_site;
        if site.get() == 0 {
            site.set(cx.allocation_sites.create());
        }
        site.get()
    }

    /// The receiver for `new` on a constructor: a fresh object, or the hole if the callee makes its own.
    #[inline]
    pub fn create_this(&self, cx: &Context, callee: Object, new_target: Value) -> JsResult<Value> {
        if !callee.cast().is_some_and(Closure::makes_own_receiver) {
            return Ok(Value::HOLE);
        }
        let rare = self.rare();
        let root = match rare.receiver.get() {
            Some((known, (root, watch))) if known == new_target && watch.holds() => root,
            known => {
                let target = new_target.to_object(cx)?;
                rare.many_new_targets
                    .set(rare.many_new_targets.get() || known.is_some_and(|(known, _)| known != new_target));
                let Some(found) = target.watch_instance_shape(cx) else {
                    rare.many_new_targets.set(true);
                    return Ok(
                        Object::with_prototype(cx, Some(target.instance_prototype(cx, BuiltinId::Object)?)).into()
                    );
                };
                rare.receiver.set(cx, Some((new_target, found)));
                found.0
            }
        };
        root.count_trial_object();
        Ok(Object::from_values(cx, root, &[]).into())
    }

    /// Runs a callee that is no closure. Arrays that `Array` makes are tied to this site.
    #[inline]
    pub fn enter_native(
        &self,
        cx: &Context,
        callee: Object,
        this: Value,
        arguments: &[Value],
        new_target: Value,
    ) -> JsResult<Value> {
        self.record_native(cx, callee.into(), this);
        if (new_target.is_undefined() || new_target == callee.into())
            && callee.value().is_builtin(cx, Intrinsic::ArrayConstructor)
        {
            let site = self.allocation_site(cx);
            match *arguments {
                [length] if length.as_int().is_some_and(|length| length >= 0) => {
                    return Array::from_site_with_holes(cx, site, length.bits() as u32).map(Value::from);
                }
                [length] if length.is_number() => {}
                _ => return Ok(Array::from_site(cx, site, arguments).into()),
            }
        }
        if let Some(form) = callee.value().fast_path().self_hosted()
            && new_target.is_undefined()
            && let Some(copy) = self.rare().self_hosted.choose(cx, callee.into(), form, this, arguments)
        {
            self.rare().forwarded.get_or_default().record(cx, copy.into(), Some(copy.code()));
            if !self.rare().self_hosted.takes_turn(form) {
                return callee.enter(cx, this, arguments, new_target);
            }
            if let Some((observer, builtin)) = cx.observer().zip(callee.downcast()) {
                let call = || copy.enter(cx, this, arguments, new_target);
                return observer.call_builtin(cx, this, &crate::Args::of_call(builtin, arguments), &call);
            }
            return copy.enter(cx, this, arguments, new_target);
        }
        callee.enter(cx, this, arguments, new_target)
    }

    pub(crate) fn release(&self, cx: &Context) {
        self.rare.get().inspect(|rare| cx.allocation_sites.release(rare.allocation_site.get()));
    }
}

impl Array {
    /// `new Array(length)` at an allocation site.
    pub fn from_site_with_holes(cx: &Context, site: u32, length: u32) -> JsResult<Array> {
        Ok(Array::with_holes(cx, cx.allocation_sites.kind(site), length)?.adopt_site(cx, site))
    }
}

impl Object {
    /// A constructor's `prototype`, and a watchpoint that holds while that stays the same.
    pub fn watch_instance_prototype(self, cx: &Context) -> Option<(Object, Watchpoint)> {
        if self.exotic(cx).is_some() {
            return None;
        }
        let prototype = self.ordinary_get_own(cx, cx.names.prototype)?.value.as_object()?;
        // Among functions that share a shape, one assignment to `prototype` would spoil it for all.
        Some((prototype, self.make_unique(cx).watch_constant(cx, cx.names.prototype)?))
    }

    /// The first shape of the objects that are made for this `new.target`, while the watchpoint holds.
    pub fn watch_instance_shape(self, cx: &Context) -> Option<(Shape, Watchpoint)> {
        let (prototype, watch) = self.watch_ready_prototype(cx)?;
        Some((Shape::root(cx, Some(prototype), Layout::CONSTRUCTED), watch))
    }

    /// [`Object::watch_instance_prototype`], if the prototype can be inherited from as it is.
    pub(crate) fn watch_ready_prototype(self, cx: &Context) -> Option<(Object, Watchpoint)> {
        let (prototype, watch) = self.watch_instance_prototype(cx)?;
        // Inheriting from dense elements converts them, which may not fit the heap limit. The general path asks first.
        if prototype.elements_kind() <= ElementsKind::Mapped && !prototype.has_no_elements() {
            return None;
        }
        Some((prototype, watch))
    }
}
