//! Register bytecode and its generator. Internal to Surmise, with no stable API.
