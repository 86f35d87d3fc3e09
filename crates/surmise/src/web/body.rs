//! The bodies of requests and responses, on their way between a script's streams and the host.
//!
//! Each side waits in an ordinary future, so any executor will do, and no more than one chunk is ever in between.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{self, Poll, Waker, ready};

use bytes::{Buf, Bytes};
use http_body::{Frame, SizeHint};

use crate::{Buffer, Context, Error, Function, IntoJs, Promise, Result, Value};

pub(super) type BoxedError = Box<dyn std::error::Error + Send + Sync>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wake(waker: &mut Option<Waker>) {
    if let Some(waker) = waker.take() {
        waker.wake();
    }
}

/// The body of a request or a response that a script has made. It is an [`http_body::Body`].
///
/// A string, bytes or a form are all here from the start. A stream's chunks come only while the runtime's event loop
/// runs, and that loop does not end until the stream does or the body is dropped. Dropping it cancels the stream.
#[derive(Default)]
pub struct Body {
    whole: Option<Bytes>,
    stream: Option<Arc<Mutex<Channel>>>,
}

#[derive(Default)]
struct Channel {
    chunk: Option<Bytes>,
    /// How the script's stream ended.
    end: Option<Result<(), String>>,
    is_dropped: bool,
    /// The host, waiting for a chunk.
    reader: Option<Waker>,
    /// The script, waiting for its chunk to be taken.
    writer: Option<Waker>,
    /// The script, waiting for the host to lose interest.
    watcher: Option<Waker>,
}

impl Channel {
    fn finish(&mut self, outcome: Result<(), String>) {
        self.end.get_or_insert(outcome);
        wake(&mut self.reader);
        wake(&mut self.watcher);
    }
}

/// Lives in one of the runtime's futures, so that the host is not left waiting when a limit drops those.
struct Lifeline(Arc<Mutex<Channel>>);

impl Drop for Lifeline {
    fn drop(&mut self) {
        lock(&self.0).finish(Err("the script was stopped before the end of the body".to_owned()));
    }
}

fn copy(cx: &Context, buffer: &Buffer) -> Result<Bytes> {
    let length = buffer.bytes(cx)?.len();
    cx.vm().check_allocation(length).map_err(|thrown| Error::pending(cx, cx.vm(), thrown))?;
    Ok(Bytes::copy_from_slice(buffer.bytes(cx)?))
}

/// Counts a copy that the host holds against the heap limit, until `future` ends. The runtime must be entered.
pub(super) fn counted<F: Future>(cx: &Context, bytes: usize, future: F) -> impl Future<Output = F::Output> + use<F> {
    let footprint = surmise_vm::Footprint::default();
    footprint.set(&cx.vm().heap, bytes);
    async move {
        let _counted = footprint;
        future.await
    }
}

impl Body {
    /// `source` is undefined, bytes, or the `Pump` of `bridge.js`.
    pub(super) fn from_script(cx: &mut Context, source: Value) -> Result<Body> {
        match source.type_of() {
            crate::Type::Undefined => Ok(Body::default()),
            crate::Type::Function => {
                let pump = source.to(cx)?;
                Body::pumped(cx, &pump)
            }
            _ => {
                let buffer = source.to(cx)?;
                Ok(Body { whole: Some(copy(cx, &buffer)?).filter(|bytes| !bytes.is_empty()), stream: None })
            }
        }
    }

    fn pumped(cx: &mut Context, pump: &Function) -> Result<Body> {
        let channel = Arc::new(Mutex::new(Channel::default()));
        let (for_write, for_end, lifeline) = (channel.clone(), channel.clone(), Lifeline(channel.clone()));
        let body = Body { whole: None, stream: Some(channel) };
        let write = Function::new(cx, "write", move |cx: &mut Context, chunk: Buffer| write(cx, &for_write, &chunk))?;
        let end = Function::new(cx, "end", move |problem: Option<String>| {
            lock(&for_end).finish(problem.map_or(Ok(()), Err));
        })?;
        let over = poll_fn(move |task| {
            let lifeline = &lifeline;
            let mut channel = lock(&lifeline.0);
            channel.watcher = Some(task.waker().clone());
            if channel.is_dropped || channel.end.is_some() { Poll::Ready(()) } else { Poll::Pending }
        });
        let over = Promise::spawn(cx, over)?;
        pump.call::<()>(cx, (write, end, over))?;
        Ok(body)
    }
}

/// The promise is fulfilled once the host has taken the chunk, or has dropped the body.
fn write(cx: &mut Context, channel: &Arc<Mutex<Channel>>, chunk: &Buffer) -> Result<Promise> {
    let (chunk, shared) = (copy(cx, chunk)?, channel.clone());
    let taken = poll_fn(move |task| {
        let mut channel = lock(&shared);
        channel.writer = Some(task.waker().clone());
        if channel.is_dropped || channel.chunk.is_none() { Poll::Ready(()) } else { Poll::Pending }
    });
    let taken = counted(cx, chunk.len(), taken);
    let promise = Promise::spawn(cx, taken)?;
    let mut channel = lock(channel);
    channel.chunk = Some(chunk);
    wake(&mut channel.reader);
    Ok(promise)
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Option<Result<Frame<Bytes>>>> {
        let Some(channel) = &self.stream else { return Poll::Ready(self.whole.take().map(Frame::data).map(Ok)) };
        let mut channel = lock(channel);
        if let Some(chunk) = channel.chunk.take() {
            wake(&mut channel.writer);
            return Poll::Ready(Some(Ok(Frame::data(chunk))));
        }
        match &mut channel.end {
            Some(end) => Poll::Ready(std::mem::replace(end, Ok(())).err().map(Error::new).map(Err)),
            None => {
                channel.reader = Some(task.waker().clone());
                Poll::Pending
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.whole.is_none() && self.stream.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        match self.stream {
            Some(_) => SizeHint::new(),
            None => SizeHint::with_exact(self.whole.as_ref().map_or(0, Bytes::len) as u64),
        }
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        if let Some(channel) = &self.stream {
            let mut channel = lock(channel);
            channel.is_dropped = true;
            wake(&mut channel.writer);
            wake(&mut channel.watcher);
        }
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").field("is_stream", &self.stream.is_some()).finish_non_exhaustive()
    }
}

/// A future or a body of the host's, which a script may drop while it waits for it.
pub(super) struct Cancellable<T>(Arc<Mutex<Slot<T>>>);

struct Slot<T> {
    work: Option<Pin<Box<T>>>,
    waker: Option<Waker>,
}

impl<T: Send + 'static> Cancellable<T> {
    /// With the function that cancels it.
    pub fn new(cx: &mut Context, work: T) -> Result<(Cancellable<T>, Function)> {
        let slot = Arc::new(Mutex::new(Slot { work: Some(Box::pin(work)), waker: None }));
        // Otherwise only the collector could end what a limit has stopped.
        let weak = Arc::downgrade(&slot);
        let cancel = Function::new(cx, "cancel", move || {
            if let Some(slot) = weak.upgrade() {
                let mut slot = lock(&slot);
                slot.work = None;
                wake(&mut slot.waker);
            }
        })?;
        Ok((Cancellable(slot), cancel))
    }

    /// A future that polls the work in this way, and gives `None` once that is cancelled.
    pub fn wait<R, P>(&self, mut poll: P) -> impl Future<Output = Option<R>> + use<T, R, P>
    where
        P: FnMut(Pin<&mut T>, &mut task::Context) -> Poll<R>,
    {
        let slot = self.0.clone();
        poll_fn(move |task| {
            let mut slot = lock(&slot);
            slot.waker = Some(task.waker().clone());
            slot.work.as_mut().map_or(Poll::Ready(None), |work| poll(work.as_mut(), task).map(Some))
        })
    }
}

struct Chunk(Vec<u8>);

impl IntoJs for Chunk {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        Buffer::new(cx, self.0).map(Value::from)
    }
}

/// Trailers are dropped. An empty frame gives an empty chunk.
fn poll_chunk<B>(body: Pin<&mut B>, task: &mut task::Context) -> Poll<Option<Result<Chunk, BoxedError>>>
where
    B: http_body::Body<Error: Into<BoxedError>>,
{
    let bytes_of = |mut data: B::Data| Vec::from(data.copy_to_bytes(data.remaining()));
    let to_chunk = |frame: Frame<B::Data>| Chunk(frame.into_data().map(bytes_of).unwrap_or_default());
    Poll::Ready(ready!(body.poll_frame(task)).map(|frame| frame.map(to_chunk).map_err(Into::into)))
}

/// The `Source` of `bridge.js`, or `None` for a body that is known to be empty.
pub(super) fn into_script<B>(cx: &mut Context, body: B) -> Result<Option<[Function; 2]>>
where
    B: http_body::Body<Error: Into<BoxedError>> + Send + 'static,
{
    if body.is_end_stream() {
        return Ok(None);
    }
    let (body, cancel) = Cancellable::new(cx, body)?;
    let next = Function::new_async(cx, "next", move || {
        let chunk = body.wait(poll_chunk::<B>);
        async { chunk.await.flatten().transpose() }
    })?;
    Ok(Some([next, cancel]))
}
