//! The token server's frames: a 16-bit length, an id, a type and a body, all big-endian.

use std::str;

use crate::cluster::{client::Question, digest};

/// The id of every ping.
pub(super) const PING: i32 = 0;
/// The longest text key that fits the server's frames of 1,024 bytes, with room to spare.
const LONGEST_KEY: usize = 960;

mod kind {
    pub const PING: u8 = 0;
    pub const FLOW: u8 = 1;
    pub const PARAM: u8 = 2;
}

mod tag {
    pub const LONG: u8 = 1;
    pub const STRING: u8 = 7;
}

/// What a response says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reply {
    Pong {
        clients: u32,
    },
    Granted {
        left: Option<u64>,
    },
    Blocked,
    Wait {
        millis: u32,
    },
    NoSuchRule,
    /// Any other status, such as -2 for a namespace that is over its cap of requests.
    Failed(i8),
}

fn framed(id: i32, kind: u8, body: &[&[u8]]) -> Vec<u8> {
    let payload = [&id.to_be_bytes()[..], &[kind], &body.concat()].concat();
    [&(payload.len() as u16).to_be_bytes()[..], &payload].concat()
}

fn text(text: &str) -> Vec<u8> {
    [&(text.len() as i32).to_be_bytes(), text.as_bytes()].concat()
}

pub(super) fn ping(namespace: &str) -> Vec<u8> {
    framed(PING, kind::PING, &[&text(namespace)])
}

/// `None` if the weight is more than the protocol can say.
pub(super) fn request(id: i32, question: &Question) -> Option<Vec<u8>> {
    let (rule, count) =
        (question.quota.id.to_be_bytes(), i32::try_from(question.needed).ok()?.to_be_bytes());
    let Some((key, is_integer)) = &question.key else {
        return Some(framed(id, kind::FLOW, &[&rule, &count, &[question.may_wait.into()]]));
    };
    let spelled = str::from_utf8(key).ok().filter(|key| key.len() <= LONGEST_KEY);
    let (tag, value) = match spelled.filter(|_| *is_integer).and_then(|key| key.parse::<i64>().ok())
    {
        Some(number) => (tag::LONG, number.to_be_bytes().into()),
        None => (tag::STRING, spelled.map_or_else(|| text(&digest(key)), text)),
    };
    Some(framed(id, kind::PARAM, &[&rule, &count, &1_i32.to_be_bytes(), &[tag], &value]))
}

/// Reads a frame's payload: the id that it answers, and what it says.
pub(super) fn response(payload: &[u8]) -> Option<(i32, Reply)> {
    let (id, rest) = payload.split_first_chunk()?;
    let (&[kind, status], body) = rest.split_first_chunk()?;
    let number =
        |at: usize| u32::try_from(i32::from_be_bytes(*body.get(at..)?.first_chunk()?)).ok();
    let reply = match (kind, status as i8) {
        // Before Sentinel 1.7 the count was one byte.
        (kind::PING, 0) => {
            Reply::Pong { clients: number(0).or(body.first().map(|&count| count.into()))? }
        }
        (kind::FLOW | kind::PARAM, 0) => Reply::Granted { left: number(0).map(u64::from) },
        (kind::FLOW | kind::PARAM, 1) => Reply::Blocked,
        (kind::FLOW, 2) => Reply::Wait { millis: number(4)? },
        (kind::FLOW | kind::PARAM, 3) => Reply::NoSuchRule,
        (kind::PING | kind::FLOW | kind::PARAM, status) => Reply::Failed(status),
        _ => return None,
    };
    Some((i32::from_be_bytes(*id), reply))
}
