//! The responses of Java's token server. An input is the payload of one frame.

#[allow(dead_code)]
#[path = "../../../../sentinel-std/src/cluster/java/frame.rs"]
mod frame;

use frame::{Reply, response};

use super::Target;
use crate::support::seeds;

pub const TOKEN_SERVER: Target = Target {
    name: "token-server",
    seeds: || {
        seeds(&[
            "\0\0\0\0\0\0\0\0\0\x02",
            "\0\0\0\x01\x01\x02\0\0\0\0\0\0\0\x09",
            "\0\0\0\x02\x02\0",
        ])
    },
    check,
};

/// What `frame` needs in order to compile its requests, which are not fuzzed.
#[allow(dead_code)]
pub mod cluster {
    pub mod client {
        pub struct Question {
            pub quota: sentinel_nostd::tokens::Quota,
            pub needed: u32,
            pub may_wait: bool,
            pub key: Option<(Vec<u8>, bool)>,
        }
    }

    pub fn digest(_: &[u8]) -> String {
        unreachable!("no request is made")
    }
}

/// An id, a type, a status and two numbers.
const LONGEST: usize = 14;

fn check(payload: &[u8]) -> bool {
    let read = response(payload);
    assert_eq!(response(&payload[..payload.len().min(LONGEST)]), read);
    let Some((id, reply)) = read else { return false };
    assert_eq!(id.to_be_bytes(), payload[..4]);
    let (kind, status) = (payload[4], payload[5]);
    assert_eq!(matches!(reply, Reply::Granted { .. }), kind != 0 && status == 0);
    assert_eq!(matches!(reply, Reply::Pong { .. }), kind == 0 && status == 0);
    if let Reply::Wait { millis } = reply {
        assert_eq!((kind, status), (1, 2));
        assert_eq!(i32::try_from(millis).unwrap().to_be_bytes(), payload[10..LONGEST]);
    }
    true
}
