//! Array literals of constants, whose elements are copied on write.
//!
//! A literal that runs more than once gets a *model*: an array that no script sees. Its arrays start with the model's
//! storage, which is marked as shared, and whoever would write to such a storage first gives the array a copy. Once
//! that has happened, the literal's site makes the copies at once.

use surmise_bytecode::{AllocationSite, ConstantArray, ConstantArrayId, Literal};

use crate::memory::storage::Storage;
use crate::{Array, Body, Context, JsResult, List, Object, Value};

impl Body {
    pub fn new_constant_array(&self, cx: &Context, literal: ConstantArrayId, site: AllocationSite) -> JsResult<Array> {
        let site = self.allocation_site(cx, site);
        let array = match self.constant_array_model(cx, literal, site) {
            Some(model) if model.shared_elements(cx).is_some() => {
                Array::with_storage(cx, model.shape(cx), &[], model.storage(), model.len())
            }
            Some(model) => Array::copy_of(cx, model, 0..model.len())?,
            None => self.build_constant_array(cx, literal, site)?,
        };
        Ok(array.adopt_site(cx, site))
    }

    /// `None` until there is one of the kind that the site's arrays have come to need.
    #[inline]
    pub fn constant_array_model(&self, cx: &Context, literal: ConstantArrayId, site: u32) -> Option<Array> {
        let model = self.constant_array_place(literal).get()?.cast::<Array>()?;
        (model.elements_kind() == cx.allocation_sites.kind(site)).then_some(model)
    }

    #[cold]
    fn build_constant_array(&self, cx: &Context, literal: ConstantArrayId, site: u32) -> JsResult<Array> {
        let ConstantArray { elements, others } = &self.bytecode.constant_arrays[literal.index()];
        let values = List::with_capacity(cx, elements.len())?;
        for &element in elements {
            let value = match element {
                Literal::Int(int) => Value::int(int),
                Literal::Null => Value::NULL,
                Literal::Boolean(boolean) => boolean.into(),
                Literal::Other(index) => cx.constant_value(&others[index as usize])?,
            };
            values.push_in_line(cx, value)?;
        }
        cx.check_allocation(values.len() * size_of::<Value>())?;
        let array = values.with_items(|values| Array::from_site(cx, site, values));
        let place = self.constant_array_place(literal);
        if place.get().is_none() {
            place.set(cx, Some(Value::UNDEFINED));
            return Ok(array);
        }
        // A large storage runs the barrier of one owner.
        if Storage::is_small(array.len()) {
            array.storage().share();
        }
        place.set(cx, Some(array.into()));
        Array::copy_of(cx, array, 0..array.len())
    }
}

impl Array {
    /// The address of this model's elements, if the arrays of its site should start with them.
    #[inline]
    pub fn shared_elements(self, cx: &Context) -> Option<usize> {
        let is_worth_sharing = self.storage().is_shared() && !cx.allocation_sites.is_written(self.allocation_site());
        is_worth_sharing.then(|| self.storage().address())
    }
}

impl Object {
    /// The dense elements, to be written to.
    #[inline(always)]
    pub(crate) fn own_storage(self, cx: &Context) -> Storage {
        if self.storage().is_shared() {
            self.unshare_elements(cx);
        }
        self.storage()
    }

    /// Gives an array whose elements are shared a copy of them.
    #[cold]
    #[inline(never)]
    pub fn unshare_elements(self, cx: &Context) {
        let (shared, kind) = (self.storage(), self.elements_kind().storage_kind());
        let items = shared.prefix(shared.capacity() as usize);
        self.set_storage(cx, Storage::with_items(cx, kind, items, shared.capacity(), 0));
    }
}
