//! Enums whose variants scripts know by name.

pub trait Choice: Copy + PartialEq + 'static {
    const ALL: &'static [Self];

    fn name(self) -> &'static str;

    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|choice| choice.name() == name)
    }
}

macro_rules! choices {
    ($($(#[$meta:meta])* $visibility:vis enum $type:ident { $($variant:ident = $name:literal),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        $visibility enum $type { $($variant),* }

        impl $crate::support::Choice for $type {
            const ALL: &'static [$type] = &[$($type::$variant),*];

            fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    )*};
}

choices! {
    pub enum Width { Long = "long", Short = "short", Narrow = "narrow" }
}

impl Width {
    /// How the keys of fields and lists end.
    pub fn suffix(self) -> &'static str {
        match self {
            Width::Long => "",
            Width::Short => "-short",
            Width::Narrow => "-narrow",
        }
    }
}
