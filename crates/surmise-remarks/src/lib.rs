//! The record of one compiler decision. Internal to Surmise, with no stable API.
