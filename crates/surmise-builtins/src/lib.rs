//! The JavaScript standard library. Internal to Surmise, with no stable API.
