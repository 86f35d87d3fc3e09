//! Low-level IR, register allocation and machine code. Internal to Surmise, with no stable API.
