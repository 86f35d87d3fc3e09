//! Values, objects, caches and the interpreter. Internal to Surmise, with no stable API.
