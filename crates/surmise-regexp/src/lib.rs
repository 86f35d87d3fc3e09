//! Regular expression parser, matcher and compiler. Internal to Surmise, with no stable API.
