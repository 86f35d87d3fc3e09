use surmise::Runtime;

use crate::text;

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let mut rt = Runtime::builder().web_utilities().build().unwrap();
    for (source, expected) in cases {
        assert_eq!(text(&mut rt, &format!("try {{ {source} }} catch (error) {{ error.name }}")), *expected, "{source}");
    }
}

#[test]
fn text_is_encoded_and_decoded() {
    check(&[
        ("new TextEncoder().encode('é\\ud800')", "195,169,239,191,189"),
        ("Object.values(new TextEncoder().encodeInto('a😀é', new Uint8Array(6)))", "3,5"),
        ("new TextDecoder().decode(Uint8Array.of(239, 187, 191, 97, 255, 226, 130))", "a\u{FFFD}\u{FFFD}"),
        ("var d = new TextDecoder(); [226, 130, 172].map((b) => d.decode(Uint8Array.of(b), { stream: true }))", ",,€"),
        ("new TextDecoder('UTF-16').decode(Uint16Array.of(0xd83d, 0xde00).buffer)", "😀"),
        ("new TextDecoder('utf8', { fatal: true }).decode(Uint8Array.of(255))", "TypeError"),
        ("new TextDecoder('ebcdic')", "RangeError"),
        ("[btoa('é?'), atob(' 6T8 ')]", "6T8=,é?"),
        ("btoa('€')", "InvalidCharacterError"),
        ("atob('a')", "InvalidCharacterError"),
    ]);
}

#[test]
fn clones_keep_structure() {
    check(&[
        (
            "var a = { m: new Map() }; a.m.set(a, [, /x/g]); var c = structuredClone(a); [c !== a, c.m.get(c)]",
            "true,,/x/g",
        ),
        ("var b = new ArrayBuffer(4), [x, y] = structuredClone([b, new Int16Array(b, 2)]); y.buffer === x", "true"),
        ("[structuredClone(b, { transfer: [b] }).byteLength, b.detached]", "4,true"),
        (
            "structuredClone([new RangeError('r'), Object(1n), new Date(5)]).map((it) => it.valueOf())",
            "RangeError: r,1,5",
        ),
        ("structuredClone({ f() {} })", "DataCloneError"),
        ("try { structuredClone(new WeakMap()) } catch (error) { error.code }", "25"),
    ]);
}

#[test]
fn a_script_can_replace_a_global_before_it_is_loaded() {
    check(&[
        ("atob = 1; [atob, btoa('a')]", "1,YQ=="),
        ("Object.freeze(globalThis); TextEncoder === TextEncoder", "true"),
    ]);
}

#[cfg(feature = "url")]
#[test]
fn urls_parse_and_stay_in_step_with_their_parameters() {
    check(&[
        ("var u = new URL('../é?a=1+2#h', 'HTTPS://Example.com:443/x/y/z')", "undefined"),
        ("[u, u.origin, u.searchParams.get('a')]", "https://example.com/x/%C3%A9?a=1+2#h,https://example.com,1 2"),
        ("u.searchParams.append('b', '&~'); u.port = 8; u.host + u.search", "example.com:8?a=1+2&b=%26%7E"),
        ("u.search = 'z=%ff&y'; u.searchParams.sort(); [...u.searchParams]", "y,,z,\u{FFFD}"),
        ("[URL.canParse('/x'), new URLSearchParams({ k: 1 })]", "false,k=1"),
        ("new URL('nope')", "TypeError"),
    ]);
}
