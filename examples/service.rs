//! An axum server behind the layer, with rules that it reloads when their file changes.
//!
//! ```sh
//! cargo run --release --example service -- --listen 127.0.0.1:8080 --rules examples/service.json
//! ```

use std::{error::Error, io, net::SocketAddr, path::PathBuf, process::ExitCode};

use axum::{
    Router,
    extract::{Path, Query, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::get,
    serve::ListenerExt,
};
use clap::Parser;
use sentinel_std::{
    PROMETHEUS_CONTENT_TYPE, Sentinel, SystemClock, Tracer,
    cluster::TokenClient,
    dashboard::{CommandPort, Dashboard},
    http::HttpLayer,
    ms,
};
use serde::Deserialize;
use tokio::net::TcpListener;

type Traced = Sentinel<SystemClock, ((), Tracer)>;

/// Serves /ok, /fail, /slow?ms=N and /users/{id} under Sentinel's rules, and /metrics and /healthz
/// exempt from them.
#[derive(Parser)]
#[command(name = "service")]
struct Options {
    /// The address to serve on. Port 0 picks a free one
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// A rule file to load and watch. Its resources are the routes
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// A Redis through which rules in cluster mode are shared, such as redis://127.0.0.1
    #[arg(long, value_name = "URL")]
    redis: Option<String>,
    #[command(flatten)]
    joining: Joining,
}

#[derive(clap::Args)]
struct Joining {
    /// A Sentinel dashboard to appear in
    #[arg(long, value_name = "HOST:PORT")]
    dashboard: Option<String>,
    /// The name that it lists this service under
    #[arg(long, value_name = "NAME", default_value = "service", requires = "dashboard")]
    app: String,
    /// Let it change rules. They are saved to the first rule file
    #[arg(long, requires = "dashboard")]
    allow_writes: bool,
    /// Where to listen for it, instead of the first free port from 8719
    #[arg(long, value_name = "ADDRESS:PORT", requires = "dashboard")]
    command_port: Option<SocketAddr>,
}

impl Joining {
    fn join(self, sentinel: &Traced) -> io::Result<Option<CommandPort>> {
        let Some(address) = self.dashboard else { return Ok(None) };
        let mut dashboard = Dashboard::new(self.app, address);
        if self.allow_writes {
            dashboard = dashboard.allow_writes();
        }
        if let Some(address) = self.command_port {
            dashboard = dashboard.listen(address);
        }
        dashboard.join(sentinel).map(Some)
    }
}

#[derive(Deserialize)]
struct Delay {
    #[serde(default)]
    ms: u32,
}

#[tokio::main]
async fn main() -> ExitCode {
    tracing_subscriber::fmt().with_writer(io::stderr).init();
    let Err(error) = serve(Options::parse()).await else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

async fn serve(Options { listen, rules, redis, joining }: Options) -> Result<(), Box<dyn Error>> {
    let mut builder = Sentinel::builder().observer(Tracer::new()).watch_all(rules);
    if let Some(url) = redis {
        builder = builder.token_source(TokenClient::redis(url).connect()?);
    }
    let sentinel = builder.build()?;
    let command_port = joining.join(&sentinel)?;
    let app = Router::new()
        .route("/ok", get(async || "ok\n"))
        .route("/fail", get(async || (StatusCode::INTERNAL_SERVER_ERROR, "failed\n")))
        .route("/slow", get(slow))
        .route("/users/{id}", get(async |Path(id): Path<String>| format!("user {id}\n")))
        .route("/metrics", get(metrics))
        .route("/healthz", get(async || "ok\n"))
        .layer(HttpLayer::server(&sentinel).exempt("/metrics").exempt("/healthz"))
        .with_state(sentinel);

    let listener = TcpListener::bind(listen).await;
    let listener = listener.map_err(|error| format!("cannot listen on {listen}: {error}"))?;
    println!("listening on http://{}", listener.local_addr()?);
    if let Some(port) = &command_port {
        println!("answering the dashboard on {}", port.address());
    }
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    Ok(axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>()).await?)
}

async fn slow(Query(delay): Query<Delay>) -> String {
    tokio::time::sleep(ms(delay.ms.into())).await;
    format!("slept {} ms\n", delay.ms)
}

async fn metrics(State(sentinel): State<Traced>) -> impl IntoResponse {
    ([(CONTENT_TYPE, PROMETHEUS_CONTENT_TYPE)], sentinel.prometheus_text())
}
