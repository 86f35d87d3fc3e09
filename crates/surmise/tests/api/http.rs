//! The transport here is a function that answers from memory. No socket is opened.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use surmise::{Body, ErrorKind, Function, Promise, Runtime};

use crate::{check_async, text};

type Failure = Box<dyn std::error::Error + Send + Sync>;

async fn serve(request: Request<Body>) -> Result<Response<Full<&'static [u8]>>, Failure> {
    let (parts, body) = request.into_parts();
    let response = Response::builder();
    let redirect =
        |status, location| Response::builder().status(status).header("location", location).body(Full::default());
    Ok(match parts.uri.path() {
        "/echo" => {
            let body = String::from_utf8(body.collect().await?.to_bytes().into())?;
            let authorization = parts.headers.get("authorization").map_or(Ok("none"), |value| value.to_str())?;
            response
                .header("echo", format!("{} {} {authorization} [{body}]", parts.method, parts.uri))
                .body(Full::from(&b"done"[..]))?
        }
        "/moved" => redirect(307, "/echo")?,
        "/away" => redirect(302, "https://other.test/echo")?,
        "/loop" => redirect(302, "/loop")?,
        "/to-data" => redirect(302, "data:,a")?,
        "/packed" => {
            let hi = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xc8\x04\0\xac\x2a\x93\xd8\x02\0\0\0";
            response.header("content-encoding", "gzip").body(Full::from(&hi[..]))?
        }
        "/never" => std::future::pending().await,
        _ => return Err("that is not allowed".into()),
    })
}

#[test]
fn fetch_goes_through_the_transport() {
    let mut rt = Runtime::builder().fetch(serve).gc_stress(499).build().unwrap();
    let helpers = "var get = (path, init) => fetch('https://mock.test' + path, init);
        var echo = async (path, init) => (await get(path, init)).headers.get('echo');
        var post = { method: 'POST', body: 'text', headers: { authorization: 'secret' } }";
    rt.eval::<()>(helpers).unwrap();
    check_async(
        &mut rt,
        &[
            (
                "const r = await get('/echo?q#f'); return [r.status, r.statusText, r.url, await r.text()]",
                "200,OK,https://mock.test/echo?q,done",
            ),
            ("return echo('/moved', post)", "POST https://mock.test/echo secret [text]"),
            ("return echo('/away', post)", "GET https://other.test/echo none []"),
            ("return (await get('/away', { redirect: 'manual' })).status", "302"),
            (
                "const body = ReadableStream.from(['a', '', 'b']).pipeThrough(new TextEncoderStream());
            return echo('/echo', { method: 'PUT', body, duplex: 'half' })",
                "PUT https://mock.test/echo none [ab]",
            ),
            ("return get('/echo', { method: 'PUT', body: ReadableStream.from([1]), duplex: 'half' })", "TypeError"),
            ("return get('/loop').catch((error) => error.message)", "fetch failed: the server redirected too often"),
            ("return get('/to-data')", "TypeError"),
            ("return get(':25/echo').catch((error) => error.message)", "fetch failed: the port 25 is not one for HTTP"),
            ("return get('/other').catch((error) => error.message)", "fetch failed: that is not allowed"),
            ("return get('/never', { signal: AbortSignal.timeout(1) })", "TimeoutError"),
            ("return get('/never', { signal: AbortSignal.timeout(100) })", "TimeoutError"),
            (
                "const c = new AbortController(), r = await get('/echo', { signal: c.signal }); c.abort(); return r.text()",
                "AbortError",
            ),
            ("return (await get('/echo', { signal: AbortSignal.timeout(1e9) })).text()", "done"),
            ("return (await get('/echo', { signal: AbortSignal.timeout(1e9) })).status", "200"),
            #[cfg(feature = "compression")]
            ("return (await get('/packed')).text()", "hi"),
            #[cfg(feature = "crypto")]
            (
                "return (await fetch('data:,abc', { integrity: 'sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=' })).text()",
                "abc",
            ),
            ("return get('/echo', { integrity: 'sha256-AAAA' })", "TypeError"),
        ],
    );
    // Nothing is left waiting, an aborted request included.
    rt.set_timeout(Some(Duration::from_secs(20)));
    rt.run_event_loop().unwrap();
}

#[test]
fn without_a_transport_only_data_urls_are_fetched() {
    check_async(
        &mut Runtime::builder().web_globals().build().unwrap(),
        &[
            (
                "const r = await fetch('data:text/html;base64,aGk='); return [r.headers.get('content-type'), await r.text()]",
                "text/html,hi",
            ),
            (
                "return fetch('https://mock.test/').catch((error) => error.message)",
                "fetch failed: the host has given this runtime no network, so only data: URLs can be fetched",
            ),
        ],
    );
}

#[test]
fn a_script_answers_the_request_of_a_host() {
    let mut rt = Runtime::builder().web_globals().build().unwrap();
    let handler = "async (request) => new Response(request.body, { status: 201, headers: [['url', request.url], ['set-cookie', 'a'], ['set-cookie', 'b']] })";
    let handler: Function = rt.eval(handler).unwrap();
    let request = |host| Request::post("//a?b").header("host", host).body("payload".to_owned()).unwrap();

    let answer: Promise = handler.call(&mut rt, (request("app.test:8080"),)).unwrap();
    let (parts, body) = rt.resolve::<Response<Body>>(&answer).unwrap().into_parts();
    assert_eq!((parts.status.as_u16(), parts.headers["url"].to_str().unwrap()), (201, "http://app.test:8080//a?b"));
    assert_eq!(parts.headers.get_all("set-cookie").iter().count(), 2);
    assert_eq!(read(&mut rt, body).unwrap(), "payload");

    for host in ["app.test/admin", "user@app.test"] {
        assert_eq!(handler.call::<Promise>(&mut rt, (request(host),)).unwrap_err().kind(), ErrorKind::Conversion);
    }
}

/// Reads on the runtime's own event loop.
fn read(rt: &mut Runtime, body: Body) -> surmise::Result<String> {
    let text = async { body.collect().await.map(|all| String::from_utf8_lossy(&all.to_bytes()).into_owned()) };
    let text = Promise::spawn(rt, text)?;
    rt.resolve(&text)
}

#[test]
fn a_stream_ends_with_either_side() {
    let mut rt = Runtime::builder().web_globals().build().unwrap();
    let endless = "var pulls = 0, isCancelled = false;
        new Response(new ReadableStream({ pull(c) { pulls++; c.enqueue(new Uint8Array(1)) }, cancel() { isCancelled = true } }))";
    drop(rt.eval::<Response<Body>>(endless).unwrap());
    rt.run_event_loop().unwrap();
    assert_eq!(text(&mut rt, "[isCancelled, pulls < 9]"), "true,true");

    let stalled = rt.eval::<Response<Body>>("new Response(new ReadableStream())").unwrap();
    rt.set_timeout(Some(Duration::from_millis(20)));
    assert_eq!(rt.run_event_loop().unwrap_err().kind(), ErrorKind::Timeout);
    rt.set_timeout(None);
    assert_eq!(
        read(&mut rt, stalled.into_body()).unwrap_err().message(),
        "the script was stopped before the end of the body"
    );
}

#[test]
fn bodies_that_the_host_holds_count_toward_the_heap() {
    let held = Arc::new(Mutex::new(Vec::new()));
    let sink = held.clone();
    let hold = move |request: Request<Body>| {
        sink.lock().unwrap().push(request);
        std::future::pending::<Result<Response<String>, Failure>>()
    };
    let mut rt = Runtime::builder().fetch(hold).max_heap(16 << 20).build().unwrap();
    let flood = "const body = new Blob([new Uint8Array(1 << 20)]); for (;;) fetch('https://mock.test/', { method: 'PUT', body })";
    assert_eq!(rt.eval::<()>(flood).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert!(held.lock().unwrap().len() <= 16);
}
