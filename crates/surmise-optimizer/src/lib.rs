//! SSA intermediate representation and optimization passes. Internal to Surmise, with no stable API.
