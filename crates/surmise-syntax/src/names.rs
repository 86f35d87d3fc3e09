//! Interned identifiers and strings.

use crate::Text;

id! {
    /// An identifier or a string of one unit. Equal strings have equal names.
    Name,
}

impl Name {
    pub const EMPTY: Name = Name(0);
    /// Also the binding of `export default`, which no identifier can spell.
    pub const DEFAULT: Name = Name(1);
    pub const UNDEFINED: Name = Name(2);
    pub const ARGUMENTS: Name = Name(3);
    pub const LENGTH: Name = Name(4);
}

/// The strings behind the [`Name`]s of one unit.
#[derive(Debug)]
pub struct Names(Vec<Text>);

impl Names {
    pub fn text(&self, name: Name) -> &Text {
        &self.0[name.index()]
    }
}
