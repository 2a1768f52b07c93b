//! The client's thread: it keeps a connection, and puts questions on it without waiting for earlier ones.

use std::{
    cell::RefCell,
    pin::pin,
    rc::Rc,
    sync::{self, Arc},
    time::{Duration, Instant},
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task,
    time::{sleep, timeout, timeout_at},
};

use super::{Health, Posted};
use crate::{
    Key,
    cluster::{Lot, Quota, TokenAnswer, TokenRequest},
    rule::Millis,
};

/// The most questions that are out at once. As many again may queue, and any more hold their share.
pub(super) const MOST_OUT: usize = 4096;
/// A connection that takes longer over connecting or greeting is given up.
const PATIENCE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(50);
/// The pause before a retry doubles up to this, while connections fail.
const LONGEST_RETRY: Duration = Duration::from_millis(400);
/// Likewise for a server that greets and then fails calls, each of which waits for it.
const LONGEST_REST: Duration = Duration::from_secs(2);

/// A [`TokenRequest`] that borrows nothing.
#[cfg_attr(not(feature = "redis"), expect(dead_code))]
pub(in crate::cluster) struct Question {
    pub quota: Quota,
    /// An integer is in decimals, and marked.
    pub key: Option<(Vec<u8>, bool)>,
    pub needed: u32,
    pub wanted: u64,
    #[cfg_attr(not(feature = "token-server"), expect(dead_code))]
    pub may_wait: bool,
    pub unspent: Lot,
    /// Each amount with the time until which it counts.
    pub unreported: Vec<(u64, Instant)>,
    pub share_left: u64,
}

impl Question {
    pub(super) fn new(request: &TokenRequest<'_>, clients: u32) -> Self {
        let &TokenRequest { quota, needed, wanted, may_wait, unspent, .. } = request;
        let key = match request.key {
            Key::Absent => None,
            Key::Unsigned(number) => Some((number.to_string().into(), true)),
            Key::Signed(number) => Some((number.to_string().into(), true)),
            Key::Bytes(bytes) => Some((bytes.into(), false)),
        };
        let until = |left: Millis| Instant::now() + Duration::from_millis(left.0.into());
        let unreported =
            request.unreported.iter().map(|&(tokens, left)| (tokens, until(left))).collect();
        let share_left = request.share_left(clients);
        Self { quota, key, needed, wanted, may_wait, unspent, unreported, share_left }
    }
}

/// Why a server gave no answer.
pub(in crate::cluster) struct Fault {
    pub cause: String,
    /// Whether trying again cannot help, as with a wrong password.
    pub is_misconfigured: bool,
}

impl Fault {
    pub fn new(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), is_misconfigured: false }
    }
}

/// How a greeting went.
pub(in crate::cluster) struct Greeting {
    pub clients: u32,
    pub round_trip: Duration,
}

/// One kind of server. It lives on the client's thread.
pub(in crate::cluster) trait Server: 'static {
    type Connection: Clone;

    /// The time between greetings while all is well.
    const HEARTBEAT: Duration;

    async fn connect(&self) -> Result<Self::Connection, Fault>;

    /// Shows that the connection works, and counts this process among the clients.
    async fn greet(&self, connection: Self::Connection, health: &Health)
    -> Result<Greeting, Fault>;

    async fn ask(
        &self,
        connection: Self::Connection,
        question: &Question,
        health: &Health,
    ) -> Result<TokenAnswer, Fault>;

    /// Told of each answer, and whether its caller was still there to hear it.
    fn note_answered(&self, _: &Question, _is_heard: bool) {}

    async fn leave(&self, _: Self::Connection) {}
}

struct Link<S: Server> {
    server: S,
    health: Arc<Health>,
    connection: RefCell<Option<S::Connection>>,
}

/// Serves until every client is dropped. `first_try` is told how the first connection went.
pub(super) async fn serve<S: Server>(
    server: S,
    health: Arc<Health>,
    questions: mpsc::Receiver<Posted>,
    first_try: sync::mpsc::Sender<Result<(), Fault>>,
) {
    let link = Rc::new(Link { server, health, connection: RefCell::new(None) });
    tokio::select! {
        () = Rc::clone(&link).answer_all(questions) => {}
        never = link.stay_connected(first_try) => match never {},
    }
    if let Some(connection) = link.connection.take() {
        patiently(link.server.leave(connection)).await.ok();
    }
}

impl<S: Server> Link<S> {
    async fn answer_all(self: Rc<Self>, mut questions: mpsc::Receiver<Posted>) {
        let places = Arc::new(Semaphore::new(MOST_OUT));
        while let Some(posted) = questions.recv().await {
            let Ok(place) = Arc::clone(&places).acquire_owned().await else { return };
            let Some(connection) = self.connection.borrow().clone() else { continue };
            // Tokens granted to a caller that has gone would be lost.
            if !posted.reply.is_closed() && Instant::now() < posted.due {
                task::spawn_local(Rc::clone(&self).answer(connection, posted, place));
            }
        }
    }

    async fn answer(
        self: Rc<Self>,
        connection: S::Connection,
        Posted { question, due, reply }: Posted,
        place: OwnedSemaphorePermit,
    ) {
        let mut asking = pin!(self.server.ask(connection, &question, &self.health));
        match timeout_at(due.into(), &mut asking).await {
            Ok(Ok(answer)) => self.server.note_answered(&question, reply.send(answer).is_ok()),
            Ok(Err(fault)) => self.health.mark_down(fault.cause),
            Err(_) => {
                drop((reply, place));
                // Only the answer shows whether the server has counted the question's report.
                if !question.unreported.is_empty() && matches!(patiently(asking).await, Ok(Ok(_))) {
                    self.server.note_answered(&question, false);
                }
            }
        }
    }

    async fn stay_connected(&self, first_try: sync::mpsc::Sender<Result<(), Fault>>) -> ! {
        let (mut first_try, mut pause) = (Some(first_try), RETRY);
        loop {
            let mut has_worked = false;
            let Err(fault) = self
                .keep_connection(|| {
                    has_worked = true;
                    first_try.take().map(|first_try| first_try.send(Ok(())));
                })
                .await;
            self.connection.take();
            if first_try.is_none() || !fault.is_misconfigured {
                self.health.mark_down(&fault.cause);
            }
            first_try.take().map(|first_try| first_try.send(Err(fault)));
            pause = if has_worked { RETRY } else { (pause * 2).min(LONGEST_RETRY) };
            sleep(pause).await;
        }
    }

    async fn keep_connection(&self, mut on_up: impl FnMut()) -> Result<!, Fault> {
        let (health, mut rest, mut up_since) = (&*self.health, RETRY, Instant::now());
        let connection = patiently(self.server.connect()).await??;
        self.connection.replace(Some(connection.clone()));
        loop {
            let greeting = self.server.greet(connection.clone(), health).await?;
            health.set_known_clients(greeting.clients);
            if !health.is_up() && greeting.round_trip > health.deadline {
                health.mark_slow();
                sleep(RETRY).await;
                continue;
            }
            if !health.is_up() {
                health.mark_up();
                up_since = Instant::now();
                on_up();
            }
            timeout(S::HEARTBEAT, health.trouble.notified()).await.ok();
            if !health.is_up() {
                let is_flapping = up_since.elapsed() < RETRY * 4;
                rest = if is_flapping { (rest * 2).min(LONGEST_REST) } else { RETRY };
                sleep(rest - RETRY).await;
            }
        }
    }
}

/// Gives up on a greeting or the like that takes too long.
pub(in crate::cluster) async fn patiently<T>(work: impl Future<Output = T>) -> Result<T, Fault> {
    timeout(PATIENCE, work).await.map_err(|_| Fault::new(format!("no answer within {PATIENCE:?}")))
}
