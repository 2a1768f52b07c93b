//! What `sentinel top` reads from a command port. An input is the body that a mock port replies with.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::TcpListener,
    sync::{LazyLock, Mutex},
    thread,
};

use super::Target;
use crate::{
    support::{options, reset, seeds},
    top,
};

pub const TOP: Target = Target { name: "top", seeds: || seeds(&[REPLY]), check };

const REPLY: &str = r#"[
{"resource": "订单\u001b", "passQps": 5, "blockQps": 1, "exceptionQps": 0, "averageRt": 3, "threadNum": -1,
 "oneMinuteBlock": 9, "oneMinuteTotal": 90, "breaker": "open"},
{"resource": "b", "passQps": 18446744073709551615, "blockQps": 0, "exceptionQps": 0, "averageRt": 0,
 "threadNum": 0, "oneMinuteBlock": 0, "oneMinuteTotal": 0}]"#;

static BODY: Mutex<Vec<u8>> = Mutex::new(Vec::new());

fn serve(listener: &TcpListener) -> io::Result<()> {
    let (mut stream, _) = listener.accept()?;
    BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
    let body = BODY.lock().unwrap().clone();
    let head =
        format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), &body].concat())?;
    io::copy(&mut stream, &mut io::sink())?;
    reset(stream);
    Ok(())
}

fn check(body: &[u8]) -> bool {
    static OPTIONS: LazyLock<top::Options> = LazyLock::new(|| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        thread::spawn(move || while serve(&listener).is_ok() {});
        options(["--once", &address])
    });
    *BODY.lock().unwrap() = body.into();
    let is_shown = top::run(&OPTIONS).is_ok();
    let is_list = serde_json::from_slice::<Vec<serde::de::IgnoredAny>>(body).is_ok();
    assert!(is_list || !is_shown);
    is_shown
}
