//! Where a Redis is, and a connection to it.

use std::fmt;

use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionAddr, ErrorKind, IntoConnectionInfo, Pipeline,
    RedisError, RedisFuture, RedisResult, Value,
    aio::{ConnectionLike, MultiplexedConnection},
    cluster::ClusterClient,
    cluster_async::ClusterConnection,
    io::tcp::TcpSettings,
};

use crate::cluster::client::Fault;

/// Where a Redis or Valkey is. A URL converts to one: `redis://[user][:password@]host[:port][/db]`,
/// `rediss://` for TLS, or `unix:///path`.
#[derive(Clone)]
pub struct RedisAddress {
    urls: Vec<String>,
    is_cluster: bool,
}

impl RedisAddress {
    /// A Redis Cluster, by the URLs of some of its nodes.
    pub fn cluster(urls: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { urls: urls.into_iter().map(Into::into).collect(), is_cluster: true }
    }

    /// The errors do not repeat the URL, which may hold a password.
    pub(super) fn parse(&self) -> Result<Target, String> {
        let invalid = |error: RedisError| format!("invalid Redis URL: {error}");
        let tcp = TcpSettings::default().set_nodelay(true);
        let parse =
            |url: &String| Ok(url.trim().into_connection_info()?.set_tcp_settings(tcp.clone()));
        let infos: Vec<_> =
            self.urls.iter().map(parse).collect::<Result<_, _>>().map_err(invalid)?;
        let name = infos.first().ok_or("no Redis URL is given")?.addr().to_string();
        if infos.iter().any(|info| matches!(info.addr(), ConnectionAddr::TcpTls { .. })) {
            // rustls panics if a build has two providers and none is chosen. One that is chosen stays.
            #[allow(deprecated, reason = "the other provider takes minutes to build")]
            rustls::crypto::ring::default_provider().install_default().ok();
        }
        let cluster = || ClusterClient::builder(infos.clone()).tcp_settings(tcp.clone()).build();
        let cluster = self.is_cluster.then(cluster).transpose().map_err(invalid)?;
        let nodes =
            infos.into_iter().map(Client::open).collect::<Result<_, _>>().map_err(invalid)?;
        Ok(Target { name, nodes, cluster })
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for RedisAddress {
    fn from(url: &T) -> Self {
        url.as_ref().to_owned().into()
    }
}

impl From<String> for RedisAddress {
    fn from(url: String) -> Self {
        Self { urls: vec![url], is_cluster: false }
    }
}

impl fmt::Debug for RedisAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RedisAddress").field(&self.parse().map(|target| target.name)).finish()
    }
}

#[derive(Clone)]
pub(super) struct Target {
    /// The first node's host and port.
    pub name: String,
    /// At least one.
    pub nodes: Vec<Client>,
    cluster: Option<ClusterClient>,
}

impl Target {
    pub async fn connect(&self) -> RedisResult<Connection> {
        // Each caller has a deadline of its own.
        let config =
            AsyncConnectionConfig::new().set_response_timeout(None).set_connection_timeout(None);
        Ok(match &self.cluster {
            Some(cluster) => Connection::Cluster(cluster.get_async_connection().await?),
            None => Connection::Single(
                self.nodes[0].get_multiplexed_async_connection_with_config(&config).await?,
            ),
        })
    }
}

#[derive(Clone)]
pub(super) enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        match self {
            Self::Single(connection) => connection.req_packed_command(command),
            Self::Cluster(connection) => connection.req_packed_command(command),
        }
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        match self {
            Self::Single(connection) => connection.req_packed_commands(pipeline, offset, count),
            Self::Cluster(connection) => connection.req_packed_commands(pipeline, offset, count),
        }
    }

    fn get_db(&self) -> i64 {
        match self {
            Self::Single(connection) => connection.get_db(),
            Self::Cluster(connection) => connection.get_db(),
        }
    }
}

pub(super) fn fault(error: RedisError) -> Fault {
    let is_misconfigured =
        matches!(error.kind(), ErrorKind::AuthenticationFailed | ErrorKind::InvalidClientConfig)
            || matches!(error.code(), Some("NOAUTH" | "WRONGPASS" | "NOPERM"));
    let hint =
        if error.code() == Some("MOVED") { "; give it as `RedisAddress::cluster`" } else { "" };
    // A server that lacks `AUTH` or `HELLO` repeats their arguments, and so the password.
    let text = error.to_string();
    let text = text.split(", with args").next().unwrap_or_default();
    Fault { cause: format!("{text}{hint}"), is_misconfigured }
}
