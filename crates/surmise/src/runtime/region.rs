//! A runtime's locale and time zone.

use surmise_builtins::time::Zones;
use surmise_vm as vm;

use crate::{Error, ErrorKind, Result};

/// What the builder has been told.
#[derive(Default)]
pub(super) struct Region {
    pub locale: Option<String>,
    #[cfg(feature = "intl")]
    pub follows_system_locale: bool,
    pub time_zone: Option<String>,
}

impl Region {
    /// Call it before any script runs.
    pub fn apply(&self, vm: &vm::Context) -> Result<()> {
        if let Some(name) = &self.time_zone {
            let zones = Zones::of(vm);
            let reason = "it is neither an IANA name, such as Europe/Zurich, nor an offset, such as +05:30";
            zones.set_local(zones.find(name).ok_or_else(|| refusal("time zone", name, reason))?);
        }
        if let Some(tag) = &self.locale {
            set_locale(vm, tag).map_err(|reason| refusal("locale", tag, reason))?;
        }
        #[cfg(feature = "intl")]
        if self.follows_system_locale {
            surmise_intl::follow_system_locale(vm);
        }
        Ok(())
    }
}

fn refusal(what: &str, value: &str, reason: &str) -> Error {
    Error::of(ErrorKind::Usage, format!("cannot use the {what} '{value}': {reason}"))
}

#[cfg(feature = "intl")]
use surmise_intl::set_default_locale as set_locale;

#[cfg(not(feature = "intl"))]
fn set_locale(_: &vm::Context, tag: &str) -> std::result::Result<(), &'static str> {
    if surmise_builtins::locale::is_american_english(tag) { Ok(()) } else { Err("it needs the `intl` feature") }
}
