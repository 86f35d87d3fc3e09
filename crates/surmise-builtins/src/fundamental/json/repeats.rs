//! Long data repeats its addresses and descriptions. One string then serves them all, which spares memory and collections.

use std::cell::Cell;

use surmise_vm::{Chars, Context, JsString};

const PLACES: usize = 128;
const LONGEST: usize = 512;

/// The strings that one parse has made lately. It lies on the stack, and so keeps them alive.
pub struct Repeats([Cell<Option<JsString>>; PLACES]);

impl Repeats {
    /// A shorter text would not repay the table's clearing.
    pub const MIN_TEXT_LENGTH: usize = 4096;

    pub fn new() -> Repeats {
        Repeats([const { Cell::new(None) }; PLACES])
    }

    #[inline]
    pub fn string(&self, cx: &Context, chars: Chars) -> JsString {
        let Some(place) = self.place_for(chars) else { return JsString::from_chars(cx, chars) };
        let known = place.get().filter(|known| known.len() == chars.len() && known.chars(cx) == chars);
        let string = known.unwrap_or_else(|| JsString::from_chars(cx, chars));
        place.set(Some(string));
        string
    }

    /// It goes by the length and the end, where similar texts differ most.
    #[inline(always)]
    fn place_for(&self, chars: Chars) -> Option<&Cell<Option<JsString>>> {
        let Chars::Latin1(bytes) = chars else { return None };
        let end = u64::from_le_bytes(*bytes.last_chunk().filter(|_| bytes.len() <= LONGEST)?);
        let hash = end.wrapping_add(bytes.len() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Some(&self.0[(hash >> (u64::BITS - PLACES.ilog2())) as usize])
    }
}
