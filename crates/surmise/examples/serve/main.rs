//! Serves a Hono app with hyper, on loopback. From this folder:
//!
//! ```sh
//! npm install && npm run build
//! cargo run -p surmise --features web --example serve -- dist/app.js 8080
//! ```
//!
//! One task owns the runtime. Connections send it their requests, and it runs the event loop in between, so that many
//! requests can be under way at once and bodies stream in both directions.

use std::error::Error;
use std::future::poll_fn;
use std::net::Ipv4Addr;
use std::pin::pin;
use std::sync::Mutex;
use std::task::Poll;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use surmise::{Body, Function, Object, Runtime, Script};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};

/// A request, and where its response goes. Dropping the sender gives the client an error.
type Job = (Request<Incoming>, oneshot::Sender<Response<Body>>);

const DISPATCH: &str = "async (app, request, respond) => {
  try {
    respond(await app.fetch(request));
  } catch (error) {
    console.error(error);
    respond(new Response(null, { status: 500 }));
  }
}";

fn start(rt: &mut Runtime, dispatch: &Function, app: &Object, (request, reply): Job) -> surmise::Result<()> {
    let reply = Mutex::new(Some(reply));
    let respond = Function::new(rt, "respond", move |response: Response<Body>| {
        // The client may have gone.
        _ = reply.lock().ok().and_then(|mut reply| reply.take()).map(|reply| reply.send(response));
    })?;
    dispatch.call(rt, (app, request, respond))
}

/// Runs the event loop until a job comes.
async fn next_job(rt: &mut Runtime, jobs: &mut mpsc::Receiver<Job>) -> Option<Job> {
    let mut events = pin!(async {
        while let Err(error) = rt.run_event_loop_async().await {
            eprintln!("{error:#}");
        }
        std::future::pending().await
    });
    poll_fn(|task| match events.as_mut().poll(task) {
        Poll::Ready(never) => never,
        Poll::Pending => jobs.poll_recv(task),
    })
    .await
}

async fn answer(jobs: mpsc::Sender<Job>, request: Request<Incoming>) -> http::Result<Response<Body>> {
    let (reply, response) = oneshot::channel();
    _ = jobs.send((request, reply)).await;
    response.await.or_else(|_| Response::builder().status(StatusCode::INTERNAL_SERVER_ERROR).body(Body::default()))
}

async fn accept(listener: TcpListener, jobs: mpsc::Sender<Job>) {
    while let Ok((stream, _)) = listener.accept().await {
        let jobs = jobs.clone();
        let service = service_fn(move |request| answer(jobs.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn serve(path: &str, port: u16) -> Result<(), Box<dyn Error>> {
    let mut rt = Runtime::builder().console(|_, text| eprintln!("{text}")).web_globals().max_heap(256 << 20).build()?;
    rt.run::<()>(&Script::new(path, &std::fs::read_to_string(path)?)?)?;
    let (dispatch, app) = (rt.eval(DISPATCH)?, rt.eval("bundle.default")?);

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    println!("Listening on http://{}", listener.local_addr()?);
    let (sender, mut jobs) = mpsc::channel(64);
    tokio::spawn(accept(listener, sender));
    while let Some(job) = next_job(&mut rt, &mut jobs).await {
        // The event loop has no limit, since that would count its waiting.
        rt.set_timeout(Some(Duration::from_secs(1)));
        if let Err(error) = start(&mut rt, &dispatch, &app, job) {
            eprintln!("{error:#}");
        }
        rt.set_timeout(None);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("give the bundled app, and optionally a port")?;
    let port = arguments.next().map_or(Ok(8080), |port| port.parse())?;
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(serve(&path, port))
}
