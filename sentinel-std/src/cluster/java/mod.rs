//! Tokens from Java Sentinel's token server. It grants what one call needs, so nothing is leased.

mod frame;
mod socket;

use std::{
    cell::RefCell,
    collections::HashSet,
    rc::Rc,
    time::{Duration, Instant},
};

use frame::Reply;
use socket::Socket;

use super::{
    ConnectError, Lot, TokenAnswer, TokenClient, TokenClientBuilder,
    client::{Fault, Greeting, Health, Question, Server, patiently},
};

/// How long a grant outlives the deadline, for a caller that is slow to wake.
const GRACE: Duration = Duration::from_millis(100);
/// The server says nothing of when it has room again, and every question counts against its cap of requests.
const ASK_AGAIN: Duration = Duration::from_millis(5);
/// How long a rule that the server lacks holds its share before asking again.
const MISSING_RULE: Duration = Duration::from_secs(1);

impl TokenClient {
    /// A client of Java Sentinel's token server, at `host:port`. Its usual port is 18730.
    ///
    /// The server's own rules set the limits. The count of a local rule sets only its share.
    pub fn token_server(address: &str) -> TokenClientBuilder {
        let address = address.trim().to_owned();
        TokenClientBuilder::new(move |settings| {
            let parts = address
                .rsplit_once(':')
                .filter(|(host, _)| !host.is_empty() && !host.contains(['/', '@']));
            if parts.is_none_or(|(_, port)| port.parse::<u16>().is_err()) {
                // It is not repeated, as it may be a URL with a password.
                return Err(ConnectError("the token server's address must be host:port".into()));
            }
            settings.start(address.clone(), |namespace| Java {
                address,
                namespace,
                missing: RefCell::default(),
            })
        })
    }
}

struct Java {
    address: String,
    namespace: String,
    /// The rules that the server has been logged as lacking.
    missing: RefCell<HashSet<u64>>,
}

impl Server for Java {
    type Connection = Rc<Socket>;

    const HEARTBEAT: Duration = Duration::from_secs(2);

    async fn connect(&self) -> Result<Rc<Socket>, Fault> {
        Socket::connect(&self.address).await.map(Rc::new).map_err(Fault::new)
    }

    async fn greet(&self, socket: Rc<Socket>, _: &Health) -> Result<Greeting, Fault> {
        let start = Instant::now();
        match patiently(socket.exchange(frame::PING, frame::ping(&self.namespace))).await?? {
            Reply::Pong { clients } => Ok(Greeting { clients, round_trip: start.elapsed() }),
            other => Err(Fault::new(format!("it answered a ping with {other:?}"))),
        }
    }

    async fn ask(
        &self,
        socket: Rc<Socket>,
        question: &Question,
        health: &Health,
    ) -> Result<TokenAnswer, Fault> {
        let (id, rule) = (socket.next_id(), question.quota.id);
        let Some(request) = frame::request(id, question) else {
            return Ok(TokenAnswer::Denied {
                retry_after: None,
                ask_after: MISSING_RULE,
                left: None,
            });
        };
        Ok(match socket.exchange(id, request).await? {
            Reply::Granted { left } => {
                let lot = Lot { tokens: question.needed.into(), receipt: 0 };
                TokenAnswer::Granted { lot, lasts: health.deadline + GRACE, left }
            }
            Reply::Wait { millis } => TokenAnswer::Later(Duration::from_millis(millis.into())),
            Reply::Blocked => {
                let window = Duration::from_millis(question.quota.window.0.into());
                TokenAnswer::Denied {
                    retry_after: Some(window),
                    ask_after: ASK_AGAIN,
                    left: Some(0),
                }
            }
            Reply::NoSuchRule => {
                if self.missing.borrow_mut().insert(rule) {
                    log::warn!(
                        "the token server {:?} has no rule with the flowId {rule}",
                        self.address
                    );
                }
                TokenAnswer::Unavailable { clients: health.clients(), ask_after: MISSING_RULE }
            }
            Reply::Pong { .. } | Reply::Failed(_) => health.unavailable(),
        })
    }
}
