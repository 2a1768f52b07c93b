//! The port's HTTP server, on a thread and a runtime of its own, with its limits.

use std::{
    io,
    net::{self, IpAddr},
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::{
    Method, Request, Response, StatusCode,
    body::{Body, Incoming},
    header::{CONTENT_TYPE, HeaderValue, USER_AGENT, X_CONTENT_TYPE_OPTIONS},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use sentinel_nostd::Clock;
use tokio::{
    net::{TcpListener, TcpStream},
    runtime,
    sync::{OwnedSemaphorePermit, Semaphore, oneshot},
    task, time,
};

use super::{
    Denial, LOG_TARGET,
    access::{Peers, refuse_browsers},
    commands::{Command, Commands},
    heartbeat::{self, Heartbeat},
    rules::Sender,
};

const MAX_CONNECTIONS: usize = 16;
const MAX_HEAD_LEN: usize = 16 << 10;
/// The dashboard takes some 300 bytes to push a rule.
const MAX_BODY_LEN: usize = 8 << 20;
const HEAD_TIMEOUT: Duration = Duration::from_secs(3);
/// For the request and its reply together. The dashboard waits no longer.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
/// They run commands and the heartbeat, and end when idle.
const MAX_WORKERS: usize = 3;
/// A failure such as having no descriptor left would otherwise repeat at once.
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);
const PAUSE_BETWEEN_COMPLAINTS: Duration = Duration::from_secs(60);

/// Dropping it returns once the port is closed.
pub(super) struct Server(Option<(oneshot::Sender<!>, JoinHandle<()>)>);

impl Server {
    pub fn start<C: Clock + Send + Sync + 'static, H: Send + Sync + 'static>(
        listener: net::TcpListener,
        peers: Arc<Peers>,
        heartbeat: Arc<Heartbeat>,
        commands: Commands<C, H>,
    ) -> io::Result<Self> {
        let (keep_alive, dropped) = oneshot::channel();
        let (report, started) = std::sync::mpsc::channel();
        // The runtime is made and dropped on this thread, as neither may happen inside another runtime.
        let thread = thread::Builder::new().name("sentinel-port".into()).spawn(move || {
            let (runtime, listener) = match open(listener) {
                Ok(opened) => opened,
                Err(error) => return drop(report.send(error)),
            };
            drop(report);
            runtime.spawn(keep_beating(heartbeat));
            runtime.spawn(accept(listener, peers, Arc::new(commands)));
            let _ = runtime.block_on(dropped);
            // A heartbeat may be waiting for a name server.
            runtime.shutdown_background();
        })?;
        started.recv().map_or(Ok(Self(Some((keep_alive, thread)))), Err)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((keep_alive, thread)) = self.0.take() {
            drop(keep_alive);
            let _ = thread.join();
        }
    }
}

fn open(listener: net::TcpListener) -> io::Result<(runtime::Runtime, TcpListener)> {
    let runtime = runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(MAX_WORKERS)
        .thread_name("sentinel-cmd")
        .build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    Ok((runtime, listener))
}

async fn keep_beating(heartbeat: Arc<Heartbeat>) {
    loop {
        let heartbeat = Arc::clone(&heartbeat);
        let _ = task::spawn_blocking(move || heartbeat.beat()).await;
        time::sleep(heartbeat::PERIOD).await;
    }
}

async fn accept<C: Clock + Send + Sync + 'static, H: Send + Sync + 'static>(
    listener: TcpListener,
    peers: Arc<Peers>,
    commands: Arc<Commands<C, H>>,
) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let mut last_complaint = None::<Instant>;
    let mut complain = |peer: IpAddr, reason: &str| {
        if last_complaint.is_none_or(|then| then.elapsed() >= PAUSE_BETWEEN_COMPLAINTS) {
            last_complaint = Some(Instant::now());
            log::warn!(target: LOG_TARGET, "closed a connection from {peer}: {reason}");
        }
    };
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
            continue;
        };
        if !peers.admit(peer.ip()) {
            complain(peer.ip(), "that is not the dashboard's address");
        } else if let Ok(place) = Arc::clone(&places).try_acquire_owned() {
            task::spawn(serve(stream, peer.ip(), Arc::new(place), Arc::clone(&commands)));
        } else {
            complain(peer.ip(), "too many are open");
        }
    }
}

async fn serve<C: Clock + Send + Sync + 'static, H: Send + Sync + 'static>(
    stream: TcpStream,
    peer: IpAddr,
    place: Arc<OwnedSemaphorePermit>,
    commands: Arc<Commands<C, H>>,
) {
    let service = service_fn(|request| async {
        let (commands, place) = (Arc::clone(&commands), Arc::clone(&place));
        let answer = match read(request, peer).await {
            // The command keeps the place even if its client leaves, so that commands cannot pile up.
            Ok(command) => task::spawn_blocking(move || (commands.run(&command), place).0).await?,
            Err(denial) => Err(denial),
        };
        Ok::<_, task::JoinError>(response(answer))
    });
    let connection = http1::Builder::new()
        .keep_alive(false)
        .half_close(true)
        .max_buf_size(MAX_HEAD_LEN)
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .serve_connection(TokioIo::new(stream), service);
    let _ = time::timeout(CONNECTION_TIMEOUT, connection).await;
}

async fn read(request: Request<Incoming>, peer: IpAddr) -> Result<Command, Denial> {
    let (head, body) = request.into_parts();
    refuse_browsers(&head.headers)?;
    if ![Method::GET, Method::POST].contains(&head.method) {
        return Err(Denial::new(StatusCode::METHOD_NOT_ALLOWED, "use GET or POST"));
    }
    let too_long = || {
        let reason = format!("the body is longer than {} MiB", MAX_BODY_LEN >> 20);
        Denial::new(StatusCode::PAYLOAD_TOO_LARGE, reason)
    };
    if body.size_hint().lower() > MAX_BODY_LEN as u64 {
        return Err(too_long());
    }
    let form = Limited::new(body, MAX_BODY_LEN).collect().await.map_err(|error| {
        if error.is::<LengthLimitError>() { too_long() } else { Denial::bad_request(error) }
    })?;
    Ok(Command {
        uri: head.uri,
        form: form.to_bytes(),
        is_post: head.method == Method::POST,
        sender: Sender::of(head.headers.get(USER_AGENT).map_or(&[], HeaderValue::as_bytes)),
        peer,
    })
}

fn response(answer: Result<String, Denial>) -> Response<String> {
    let (status, body) =
        answer.map_or_else(|denial| (denial.status, denial.reason), |body| (StatusCode::OK, body));
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().extend([
        (CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8")),
        (X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    ]);
    response
}
