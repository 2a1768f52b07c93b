//! One connection to the token server, with any number of requests out on it.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    io,
    mem::DropGuard,
    rc::Rc,
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpStream, tcp},
    sync::{mpsc, oneshot},
    task::{self, JoinHandle},
};

use super::frame::{self, Reply};
use crate::cluster::client::Fault;

/// Java's own client starts again after this.
const LAST_ID: i32 = 999_999_999;
/// Frames that a server which reads nothing can leave queued.
const MOST_QUEUED: usize = 8192;

type Waiting = Rc<RefCell<HashMap<i32, oneshot::Sender<Reply>>>>;

pub(super) struct Socket {
    frames: mpsc::Sender<Vec<u8>>,
    waiting: Waiting,
    last_id: Cell<i32>,
    pump: JoinHandle<()>,
    /// Why the pump has stopped, once it has.
    fault: Rc<RefCell<String>>,
}

impl Socket {
    pub async fn connect(address: &str) -> io::Result<Self> {
        let mut stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let (frames, queued) = mpsc::channel(MOST_QUEUED);
        let (waiting, fault) = (Waiting::default(), Rc::<RefCell<String>>::default());
        let (answered, stopped) = (Rc::clone(&waiting), Rc::clone(&fault));
        let pump = task::spawn_local(async move {
            let (reader, writer) = stream.split();
            let Err(error) = tokio::select! {
                ended = read(reader, &answered) => ended,
                ended = write(writer, queued) => ended,
            };
            stopped.replace(error.to_string());
            answered.take();
        });
        Ok(Self { frames, waiting, last_id: Cell::new(0), pump, fault })
    }

    pub fn next_id(&self) -> i32 {
        self.last_id.set(self.last_id.get() % LAST_ID + 1);
        self.last_id.get()
    }

    pub async fn exchange(&self, id: i32, frame: Vec<u8>) -> Result<Reply, Fault> {
        let closed = || Fault::new(format!("the connection was lost: {}", self.fault.borrow()));
        self.frames.send(frame).await.map_err(|_| closed())?;
        let (sender, reply) = oneshot::channel();
        self.waiting.borrow_mut().insert(id, sender);
        // Its deadline may cancel this.
        let _listed = DropGuard::new(id, |id| drop(self.waiting.borrow_mut().remove(&id)));
        reply.await.map_err(|_| closed())
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.pump.abort();
    }
}

async fn read(reader: tcp::ReadHalf<'_>, waiting: &Waiting) -> io::Result<!> {
    let (mut reader, mut payload) = (BufReader::new(reader), Vec::new());
    loop {
        payload.resize(reader.read_u16().await?.into(), 0);
        reader.read_exact(&mut payload).await?;
        let (id, reply) =
            frame::response(&payload).ok_or_else(|| io::Error::other("it is no token server"))?;
        if let Some(sender) = waiting.borrow_mut().remove(&id) {
            sender.send(reply).ok();
        }
    }
}

/// Whatever has queued up goes out in one write.
async fn write(
    mut writer: tcp::WriteHalf<'_>,
    mut queued: mpsc::Receiver<Vec<u8>>,
) -> io::Result<!> {
    let mut frames = Vec::new();
    while queued.recv_many(&mut frames, MOST_QUEUED).await > 0 {
        writer.write_all(&frames.concat()).await?;
        frames.clear();
    }
    Err(io::ErrorKind::BrokenPipe.into())
}
