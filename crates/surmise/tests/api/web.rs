use std::time::Duration;

use surmise::{ErrorKind, Runtime};

use crate::{check_async, failure, text};

/// It collects often, so that a value without a root is found out.
fn web() -> Runtime {
    Runtime::builder().web_globals().gc_stress(499).build().unwrap()
}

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
        ("new TextDecoder('shift_jis').decode(Uint8Array.of(0x93, 0xfa, 0x96, 0x7b))", "日本"),
        ("new TextDecoder().decode(new TextEncoder().encode('é€😀'.repeat(40000))) === 'é€😀'.repeat(40000)", "true"),
        ("var t = new Uint8Array(4).fill(7); new TextEncoder().encodeInto('aaaé', t); t", "97,97,97,7"),
        ("atob(btoa('\\xff'.repeat(999))).length", "999"),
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
        (
            "var o = { a: { get x() { delete o.b; o.c = 3; o.d = 4 } }, b: 1, c: 2 }; JSON.stringify(structuredClone(o))",
            r#"{"a":{},"c":3}"#,
        ),
        ("var l = [{ get x() { l.length = 1 } }, 2]; var m = structuredClone(l); [m.length, 1 in m]", "2,false"),
        ("var f = structuredClone(Object.freeze({ a: 1 })); f.a = 2; f.b = 3; Object.values(f)", "2,3"),
        ("Object.keys(structuredClone(Object.assign([1], { extra: 2 })))", "0,extra"),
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
        (
            "['http://0x7f.1', 'http://[::ffff:1.2.3.4]', 'http://bücher.example'].map((it) => new URL(it).host)",
            "127.0.0.1,[::ffff:102:304],xn--bcher-kva.example",
        ),
        (
            "u = new URL('https://a.test/'); u.username = 'x@evil.test/'; u.port = '1@evil.test'; u",
            "https://x%40evil.test%2F@a.test:1/",
        ),
        ("u.search = ''; for (let i = 0; i < 20000; i++) u.searchParams.append('k', i); u.search.length", "148890"),
    ]);
}

#[test]
fn each_group_of_globals_is_opted_in_to() {
    let kinds = "[typeof atob, typeof setTimeout, typeof EventTarget, typeof self]";
    for (builder, expected) in [
        (Runtime::builder(), "undefined,undefined,undefined,undefined"),
        (Runtime::builder().web_utilities(), "function,undefined,undefined,undefined"),
        (Runtime::builder().timers(), "undefined,function,undefined,undefined"),
        (Runtime::builder().web_globals(), "function,function,function,object"),
    ] {
        assert_eq!(text(&mut builder.build().unwrap(), kinds), expected);
    }
}

#[test]
fn every_global_loads_and_hides_its_text() {
    let mut rt = web();
    let lazy = "Object.getOwnPropertyNames(self).filter((name) => Object.getOwnPropertyDescriptor(self, name).get)";
    assert_eq!(text(&mut rt, &format!("{lazy}.filter((name) => self[name] === undefined)")), "");
    assert_eq!(text(&mut rt, lazy), "onerror,onrejectionhandled,onunhandledrejection");
    assert_eq!(text(&mut rt, "`${Event}`"), "function Event() { [native code] }");

    let error = failure(&mut rt, "\nstructuredClone(() => {})");
    assert_eq!((error.message(), error.position().unwrap().line), ("function could not be cloned", 2));
    assert_eq!(error.stack(), Some("    at structuredClone (<anonymous>)\n    at <eval>:2:1"));
}

#[test]
fn events_signals_and_messages() {
    check_async(&mut web(), &[
        (
            "const t = new EventTarget(), seen = [], c = new AbortController();
            t.addEventListener('a', () => seen.push('once'), { once: true });
            t.addEventListener('a', () => seen.push('signal'), { signal: c.signal });
            t.dispatchEvent(new Event('a')); t.dispatchEvent(new Event('a')); c.abort(); t.dispatchEvent(new Event('a'));
            return seen",
            "once,signal,signal",
        ),
        (
            "const s = AbortSignal.any([AbortSignal.timeout(1)]); await new Promise((r) => (s.onabort = r)); throw s.reason",
            "TimeoutError",
        ),
        (
            "const { port1, port2 } = new MessageChannel(), b = new ArrayBuffer(3); port1.postMessage({ b }, [b]);
            return [b.detached, (await new Promise((r) => (port2.onmessage = r))).data.b.byteLength]",
            "true,3",
        ),
    ]);
}

#[test]
fn a_time_out_that_nothing_waits_for_does_not_hold_the_loop() {
    let mut rt = Runtime::builder().web_globals().timeout(Duration::from_secs(60)).build().unwrap();
    rt.eval::<()>(
        "var signal = AbortSignal.timeout(1e9); clearTimeout(1); new MessageChannel().port1.onmessage = () => {}",
    )
    .unwrap();
    rt.run_event_loop().unwrap();
    assert_eq!(text(&mut rt, "signal.aborted"), "false");
}

#[test]
fn listeners_get_what_nothing_catches_before_the_host_does() {
    let mut rt = web();
    let script = "var seen = [], late = Promise.reject('rejected');
        onerror = (message) => !!seen.push(message);
        onunhandledrejection = (event) => { seen.push(event.reason); event.preventDefault() };
        onrejectionhandled = (event) => seen.push(event.promise === late);
        setTimeout(() => { late.catch(() => {}); throw new Error('in a timer') })";
    rt.eval::<()>(script).unwrap();
    rt.run_event_loop().unwrap();
    assert_eq!(text(&mut rt, "seen"), "rejected,Uncaught in a timer,true");

    assert_eq!(failure(&mut rt, "onerror = null; reportError(new RangeError('reported'))").message(), "reported");
    rt.eval::<()>("onunhandledrejection = () => {}; Promise.reject(1)").unwrap();
    assert_eq!(rt.run_event_loop().unwrap_err().kind(), ErrorKind::UnhandledRejection);
}

#[test]
fn streams_carry_chunks_errors_and_backpressure() {
    check_async(&mut web(), &[
        (
            "const upper = new TransformStream({ transform: (text, out) => out.enqueue(text.toUpperCase()) });
            const bytes = ReadableStream.from(['a\\ud83d', '\\ude00b']).pipeThrough(new TextEncoderStream());
            return Array.fromAsync(bytes.pipeThrough(new TextDecoderStream()).pipeThrough(upper))",
            "A,😀B",
        ),
        (
            "let pulls = 0;
            new ReadableStream({ pull: (c) => c.enqueue(pulls++) }).pipeTo(new WritableStream({ write: () => new Promise(() => {}) }));
            await new Promise((r) => setTimeout(r)); return pulls",
            "2",
        ),
        (
            "const [a, b] = new Blob(['hello']).stream().tee(), reader = a.getReader({ mode: 'byob' });
            return [(await reader.read(new Uint8Array(2))).value, (await b.getReader().read()).value.length]",
            "104,101,2",
        ),
        ("await new ReadableStream({ pull() { throw new RangeError() } }).pipeTo(new WritableStream())", "RangeError"),
        (
            "const t = new TransformStream(), moved = structuredClone(t, { transfer: [t] }), writer = moved.writable.getWriter();
            writer.write({ n: 1 }); writer.close(); return [t.readable.locked, (await Array.fromAsync(moved.readable))[0].n]",
            "true,1",
        ),
    ]);
}

#[cfg(feature = "compression")]
#[test]
fn compressed_data_comes_back_or_is_refused() {
    let mut rt = web();
    let helpers = "var through = async (bytes, transform) =>
        new Blob(await Array.fromAsync(new Blob([bytes]).stream().pipeThrough(transform))).bytes();
        var hi = Uint8Array.fromHex('1f8b0800000000000003cbc80400ac2a93d802000000')";
    rt.eval::<()>(helpers).unwrap();
    check_async(&mut rt, &[
        ("return through(hi, new DecompressionStream('gzip'))", "104,105"),
        ("return through(hi.subarray(0, 20), new DecompressionStream('gzip'))", "TypeError"),
        ("return through(Uint8Array.of(...hi, 0), new DecompressionStream('gzip'))", "TypeError"),
        ("return through(hi, new DecompressionStream('deflate'))", "TypeError"),
        (
            "const round = async (format) =>
                through(await through(new Uint8Array(3e5), new CompressionStream(format)), new DecompressionStream(format));
            return (await Promise.all(['gzip', 'deflate', 'deflate-raw'].map(round))).map((it) => it.length)",
            "300000,300000,300000",
        ),
    ]);

    let mut rt = Runtime::builder().web_globals().max_heap(8 << 20).build().unwrap();
    let bomb = "const zeros = new Uint8Array(1 << 20);
        const packed = ReadableStream.from(Array(16).fill(zeros)).pipeThrough(new CompressionStream('gzip'));
        Array.fromAsync(packed.pipeThrough(new DecompressionStream('gzip')))";
    assert_eq!(failure(&mut rt, bomb).kind(), ErrorKind::OutOfMemory);
}

#[cfg(feature = "url")]
#[test]
fn patterns_match_urls() {
    check_async(&mut web(), &[
        (
            "const { hostname, pathname } = new URLPattern('https://:sub.example.com/books/:id(\\\\d+)/*').exec('https://a.example.com/books/7/x/y');
            return JSON.stringify([hostname.groups, pathname.groups])",
            r#"[{"sub":"a"},{"0":"x/y","id":"7"}]"#,
        ),
        ("return ['/a', '/A', '/a/b'].map((pathname) => new URLPattern({ pathname: '/a{/}?' }).test({ pathname }))", "true,false,false"),
        ("new URLPattern('/relative')", "TypeError"),
    ]);
}
