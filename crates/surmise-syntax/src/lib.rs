//! JavaScript lexer, parser and scope analysis. Internal to Surmise, with no stable API.
