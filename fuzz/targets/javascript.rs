//! Any text, read as JavaScript or TypeScript in each kind of unit, gives a syntax error or bytecode that passes the verifier.
//! So does every function inside it: the first pass has promised that none of them has a syntax error.

#![no_main]

use std::sync::Arc;

use libfuzzer_sys::fuzz_target;
use surmise_bytecode::{
    Error, ErrorKind, FunctionTemplate, Language, Options, Source, compile_common_js, compile_eval, compile_module, compile_script,
};

fuzz_target!(|bytes: &[u8]| {
    // This code point stands for a lone surrogate, which only `eval` can put in source text.
    let lone = |unit| if unit == 0xFFFD { 0xD800 } else { unit };
    let units: Vec<u16> = String::from_utf8_lossy(bytes).encode_utf16().map(lone).collect();
    let typescript = Source::in_language("fuzz.ts", &String::from_utf8_lossy(bytes), Language::TypeScript);
    let options = Options::default();
    for source in [Source::from_utf16("fuzz.js", &units), typescript] {
        check(&source, compile_script(&source, &options), true);
        check(&source, compile_module(&source, &options).map(|module| module.function), false);
        check(&source, compile_common_js(&source, &options), false);
    }
});

fn check(source: &Arc<Source>, compiled: Result<Arc<FunctionTemplate>, Error>, mut follows_eval: bool) {
    let mut pending = match compiled {
        Ok(template) => vec![template],
        Err(error) => {
            assert!(error.position as usize <= source.bytes().len(), "{error} lies outside the source");
            assert!(source.line_text(source.line_column(error.position).line).is_some());
            return;
        }
    };
    while let Some(template) = pending.pop() {
        let code = match template.bytecode(&Options::default()) {
            Ok(code) => code,
            Err(error) => return assert_eq!(error.kind, ErrorKind::Range, "the first pass missed {error}"),
        };
        assert_eq!(code.verify(), Ok(()), "in:\n{code}");
        pending.extend(code.functions.iter().cloned());
        // The same text once more, as the argument of its own first direct `eval`.
        if let Some(context) = code.eval_contexts.first().filter(|_| follows_eval) {
            follows_eval = false;
            check(source, compile_eval(source, Some(context), &Options::default()), false);
        }
    }
}
