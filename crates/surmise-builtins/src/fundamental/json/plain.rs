//! The common case of `JSON.stringify`: arrays and objects of known shapes, with no replacer and no indentation.
//!
//! The position in the buffer is passed along as `at`, so that it stays in a register. A member that is not plain goes to
//! the general writer, which may run a script. So nothing about the container is assumed from one member to the next.

use surmise_vm::{Boxed, Chars, Enumerator, JsResult, JsString, Key, Kind, Object, Value, keep_alive};

use super::labels::{Label, labels_of, length_of};
use super::stringify::{Open, Writer};
use super::text::write_simple;

/// How many elements ahead of the one being written are fetched from memory.
const LOOKAHEAD: u32 = 2;

impl Writer<'_> {
    /// Writes a container if it is of the plain kind, and gives the new position.
    #[inline(always)]
    pub fn plain_container(&mut self, at: usize, object: Object, outer: Option<&Open>) -> JsResult<Option<usize>> {
        if object.kind() == Kind::Array {
            return self.plain_array(at, object, outer).map(Some);
        }
        if object.kind() == Kind::Object
            && let Some(enumerator) = object.own_enumerator(self.cx)
            && let Some(labels) = labels_of(self.cx, enumerator)
        {
            return self.plain_object(at, object, enumerator, labels, outer).map(Some);
        }
        Ok(None)
    }

    /// Writes a value if it needs no resolving, and gives the new position.
    #[inline(always)]
    fn plain_value(&mut self, at: usize, value: Value, open: &Open) -> JsResult<Option<usize>> {
        match value.as_object() {
            Some(object) if self.lacks_to_json(object) => self.plain_container(at, object, Some(open)),
            Some(_) => Ok(None),
            None => Ok(write_simple(self.cx, value, self.out.piece_at(at)).map(|length| at + length)),
        }
    }

    #[inline(never)]
    fn plain_array(&mut self, mut at: usize, array: Object, outer: Option<&Open>) -> JsResult<usize> {
        let open = &Open::new(self.cx, array, outer)?;
        let mut separator = b'[';
        for index in 0..array.length(self.cx)? as u32 {
            array.dense_element(index.saturating_add(LOOKAHEAD)).inspect(|later| later.prefetch());
            at = self.out.room_at(at)?;
            at = self.out.byte_at(at, std::mem::replace(&mut separator, b','));
            let end = match array.dense_element(index) {
                Some(element) => self.plain_value(at, element, open)?,
                None => None,
            };
            at = match end {
                Some(end) => end,
                None => self.other_element(at, index, open)?,
            };
        }
        self.close(at, separator, b']')
    }

    #[inline(never)]
    fn other_element(&mut self, at: usize, index: u32, open: &Open) -> JsResult<usize> {
        self.out.move_to(at);
        let value = self.element(open.object, index.into())?;
        self.value(value, Some(open))?;
        Ok(self.out.position())
    }

    #[inline(never)]
    fn plain_object(
        &mut self,
        mut at: usize,
        object: Object,
        enumerator: Boxed<Enumerator>,
        labels: JsString,
        outer: Option<&Open>,
    ) -> JsResult<usize> {
        let open = &Open::new(self.cx, object, outer)?;
        let Chars::Latin1(bytes) = labels.chars(self.cx) else { unreachable!("labels are Latin-1") };
        let mut separator = b'{';
        for (position, label) in bytes.as_chunks().0.iter().enumerate() {
            at = self.out.room_at(at)?;
            // The key is written ahead, and counts only once its value has followed.
            let start = self.label(at, separator, label);
            let end = match enumerator.load(object, position) {
                Some(value) => self.plain_value(start, value, open)?,
                None => None,
            };
            let end = match end {
                Some(end) => Some(end),
                None => self.other_property(start, enumerator.own_keys().at(position), open)?,
            };
            if let Some(end) = end {
                (at, separator) = (end, b',');
            }
        }
        keep_alive(labels);
        self.close(at, separator, b'}')
    }

    /// Gives `None` if the property is left out.
    #[inline(never)]
    fn other_property(&mut self, at: usize, key: Key, open: &Open) -> JsResult<Option<usize>> {
        let value = open.object.get(self.cx, key)?;
        let Some(value) = self.resolve(open.object.into(), key, value)? else { return Ok(None) };
        self.out.move_to(at);
        self.value(value, Some(open))?;
        Ok(Some(self.out.position()))
    }

    #[inline(always)]
    fn label(&mut self, at: usize, separator: u8, label: &Label) -> usize {
        let out = self.out.piece_at(at);
        out[0] = separator;
        out[1..=label.len()].copy_from_slice(label);
        at + 1 + length_of(label)
    }

    /// The separator is still the opening bracket if no member was written.
    #[inline(always)]
    fn close(&mut self, at: usize, separator: u8, bracket: u8) -> JsResult<usize> {
        let mut at = self.out.room_at(at)?;
        if separator != b',' {
            at = self.out.byte_at(at, separator);
        }
        Ok(self.out.byte_at(at, bracket))
    }
}
