//! Generational, non-moving garbage collector. Internal to Surmise, with no stable API.
