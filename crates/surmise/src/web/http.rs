//! `Request` and `Response` as the types of the `http` crate, and the transport of `fetch`.

use http::header::{HOST, HeaderMap, HeaderName, HeaderValue};
use http::uri::Authority;
use http::{Request, Response};
use http_body::Body as _;
use surmise_vm as vm;

use super::body::{self, Body, BoxedError, Cancellable};
use crate::convert::{from_js, from_raw, into_js, into_raw};
use crate::error::Fallible;
use crate::{Builder, Context, Error, ErrorKind, Function, Promise, Result, Value};

fn unfit(what: &str, error: impl std::fmt::Display) -> Error {
    Error::of(ErrorKind::Conversion, format!("{what} does not fit HTTP: {error}"))
}

/// Scripts have a character for each byte of a header.
fn text_of(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// Names and values in turn.
fn list_of(headers: &HeaderMap) -> Vec<String> {
    headers.iter().flat_map(|(name, value)| [name.as_str().to_owned(), text_of(value.as_bytes())]).collect()
}

fn headers_of(list: Vec<String>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for [name, value] in list.as_chunks().0 {
        let what = format!("the header '{name:.80}'");
        let name = HeaderName::try_from(name).map_err(|error| unfit(&what, error))?;
        let bytes: Vec<u8> = value.chars().map(|character| character as u8).collect();
        let value = HeaderValue::try_from(bytes).map_err(|error| unfit(&what, error))?;
        headers.try_append(name, value).map_err(|error| unfit(&what, error))?;
    }
    Ok(headers)
}

/// A server gets only the path in a request's first line, and the host in a header.
fn url_of(parts: &http::request::Parts) -> Result<String> {
    let named = parts.headers.get(HOST).map_or(&b"localhost"[..], HeaderValue::as_bytes);
    let host = match parts.uri.authority() {
        Some(authority) => authority.clone(),
        None => Authority::try_from(named).map_err(|error| unfit("the host", error))?,
    };
    if host.as_str().contains('@') {
        return Err(unfit("the host", "it has credentials"));
    }
    let target = parts.uri.path_and_query().map_or("", |target| target.as_str());
    let scheme = parts.uri.scheme_str().unwrap_or("http");
    Ok(format!("{scheme}://{host}/{}", target.strip_prefix('/').unwrap_or(target)))
}

/// Takes a message apart with a function of `bridge.js`: its first line, its headers and its body.
fn take_apart(
    cx: &mut Context,
    vm: &vm::Context,
    function: &str,
    message: vm::Value,
) -> Fallible<([String; 2], HeaderMap, Body)> {
    let parts = surmise_web::call_bridge(vm, function, &[message])?.to_object(vm)?;
    let line = [from_raw(cx, parts.get_index(vm, 0)?)?, from_raw(cx, parts.get_index(vm, 1)?)?];
    let headers = headers_of(from_raw(cx, parts.get_index(vm, 2)?)?)?;
    let source = Value::new(cx, parts.get_index(vm, 3)?);
    Ok((line, headers, Body::from_script(cx, source)?))
}

fn assemble<B>(
    cx: &mut Context,
    vm: &vm::Context,
    function: &str,
    line: [&str; 2],
    headers: &HeaderMap,
    body: B,
) -> Fallible<vm::Value>
where
    B: http_body::Body<Error: Into<BoxedError>> + Send + 'static,
{
    let source = body::into_script(cx, body)?;
    let arguments =
        [into_raw(cx, line[0])?, into_raw(cx, line[1])?, into_raw(cx, list_of(headers))?, into_raw(cx, source)?];
    Ok(surmise_web::call_bridge(vm, function, &arguments)?)
}

from_js! {
    /// From a `Request`, whose body this uses up.
    [] Request<Body>, |value, cx, vm| {
        let ([method, url], headers, body) = take_apart(cx, vm, "requestParts", value)?;
        let request = Request::builder().method(&*method).uri(url).body(body);
        let mut request = request.map_err(|error| unfit("the request", error))?;
        *request.headers_mut() = headers;
        Ok(request)
    }
}

from_js! {
    /// From a `Response`, whose body this uses up.
    [] Response<Body>, |value, cx, vm| {
        let ([status, _], headers, body) = take_apart(cx, vm, "responseParts", value)?;
        let mut response = Response::builder().status(&*status).body(body).map_err(|error| unfit("the response", error))?;
        *response.headers_mut() = headers;
        Ok(response)
    }
}

into_js! {
    /// A `Request`, whose body streams. A URI without a scheme gets `http`, and one without a host that of the header.
    [B: http_body::Body<Error: Into<Box<dyn std::error::Error + Send + Sync>>> + Send + 'static] Request<B>,
    |request, cx, vm| {
        let (parts, body) = request.into_parts();
        assemble(cx, vm, "newRequest", [parts.method.as_str(), &url_of(&parts)?], &parts.headers, body)
    }
}

into_js! {
    /// A `Response`, whose body streams.
    [B: http_body::Body<Error: Into<Box<dyn std::error::Error + Send + Sync>>> + Send + 'static] Response<B>,
    |response, cx, vm| {
        let (parts, body) = response.into_parts();
        let line = [parts.status.as_str(), parts.status.canonical_reason().unwrap_or_default()];
        assemble(cx, vm, "newResponse", line, &parts.headers, body)
    }
}

impl Builder {
    /// Defines the [web globals](Builder::web_globals), and has `fetch` send its `http:` and `https:` requests through
    /// `transport`. The transport alone decides what a script may reach.
    ///
    /// It gets each step of a redirect as a request of its own, so it should follow none itself. Its future is polled
    /// by the event loop, and dropped if the script aborts the request.
    ///
    /// ```
    /// # use surmise::{Body, Promise, Runtime};
    /// let greet = |request: http::Request<Body>| async move {
    ///     match request.uri().host() {
    ///         Some("greeter.test") => Ok(http::Response::new(format!("hello, {}", request.uri().path()))),
    ///         _ => Err("that host is not allowed"),
    ///     }
    /// };
    /// let mut rt = Runtime::builder().fetch(greet).build()?;
    /// let text: Promise = rt.eval("fetch('https://greeter.test/you').then((response) => response.text())")?;
    /// assert_eq!(rt.resolve::<String>(&text)?, "hello, /you");
    /// # Ok::<(), surmise::Error>(())
    /// ```
    pub fn fetch<Fut, B, E>(mut self, transport: impl Fn(Request<Body>) -> Fut + Send + 'static) -> Builder
    where
        Fut: Future<Output = Result<Response<B>, E>> + Send + 'static,
        B: http_body::Body<Error: Into<Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
        E: Into<Box<dyn std::error::Error + Send + Sync>> + 'static,
    {
        let send = move |cx: &mut Context, request: Request<Body>| -> Result<[Value; 2]> {
            let head = request.uri().path().len() + request.headers().values().map(HeaderValue::len).sum::<usize>();
            let bytes = head + request.body().size_hint().lower() as usize;
            let (exchange, cancel) = Cancellable::new(cx, transport(request))?;
            let response = body::counted(cx, bytes, exchange.wait(Fut::poll));
            Ok([Promise::spawn(cx, response)?.into(), cancel.into()])
        };
        self.web.transport = Some(Box::new(|vm| {
            // This fails only at the heap limit, which `build` then reports.
            if let Ok(send) = Context::reenter(vm, |cx| Function::new(cx, "send", send)?.raw(cx)) {
                surmise_web::set_transport(vm, send);
            }
        }));
        self.web_globals()
    }
}
