//! `sentinel top`, run as a user runs it.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::{Command, Output},
    thread,
};

use sentinel_std::{Outcome, Rule, ms, percent, rules, secs};

use crate::support::{ANY_PORT, join, mocked};

fn top(address: impl ToString) -> Output {
    Command::new(env!("CARGO_BIN_EXE_sentinel"))
        .args(["top", &address.to_string()])
        .output()
        .unwrap()
}

#[test]
fn trouble_comes_first_and_names_stay_text() {
    let sentinel = mocked();
    let breaker = |name| Rule::error_ratio(name, percent(50)).open_for(secs(30));
    sentinel.load(&rules![Rule::rate("orders", 10), breaker("db"), breaker("disk")]).unwrap();
    for _ in 0..5 {
        let call = sentinel.named("db").try_enter().unwrap();
        sentinel.clock().advance(ms(20));
        call.end(Outcome::Failure);
    }
    for (name, calls) in [("orders", 25), ("page\x1b[2J", 40)] {
        (0..calls).for_each(|_| _ = sentinel.named(name).check());
    }
    let _running = sentinel.named("disk").try_enter().unwrap();
    // The engine's window is empty by now, but the last whole second is not.
    sentinel.clock().set(ms(1900));

    let port = join(&sentinel, |dashboard| dashboard);
    let table = r"4 resources, 56 passed and 15 refused a second, 1 breaker not closed

resource       passed/s  refused/s  failed/s  mean ms  active  refused/min  breaker
db                    5          0         5       20       0            0     open
orders               10         15         0        0       0           15        -
page\u{1b}[2J        40          0         0        0       0            0        -
disk                  1          0         0        0       1            0   closed
";
    let address = port.script.address;
    for address in [
        address.to_string(),
        address.port().to_string(),
        format!("http://localhost:{}/", address.port()),
    ] {
        assert_eq!(String::from_utf8(top(address).stdout).unwrap(), table);
    }
}

#[test]
fn another_kind_of_server_is_an_error() {
    let replies = [
        ("HTTP/1.0 200 OK\r\n\r\n<html>", "this is not Sentinel's command port"),
        ("HTTP/1.0 403 Forbidden\r\n\r\nno\x1b[2J", r"403 Forbidden: no\u{1b}[2J"),
        ("", "the port answers only its own machine and its dashboard"),
    ];
    for (reply, complaint) in replies {
        let server = TcpListener::bind(ANY_PORT).unwrap();
        let address = server.local_addr().unwrap();
        let serving = thread::spawn(move || {
            let (mut stream, _) = server.accept().unwrap();
            BufReader::new(&stream).lines().map(Result::unwrap).find(String::is_empty);
            stream.write_all(reply.as_bytes()).unwrap();
        });
        let Output { status, stderr, .. } = top(address);
        let stderr = String::from_utf8(stderr).unwrap();
        assert!(status.code() == Some(2) && stderr.contains(complaint), "{stderr}");
        serving.join().unwrap();
    }
}
