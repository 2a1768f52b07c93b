//! Java Sentinel's token server: the real one, and a stand-in for what that one does not do on demand.

use std::{
    env,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    thread,
};

use futures_util::future::join_all;
use sentinel_std::{Cluster, Key, Rule, Sentinel, cluster::TokenClient, ms, rules, secs};

use crate::{answers, eventually, member, passes, redis_server::free_port};

struct TokenServer(Child, tempfile::TempDir);

impl TokenServer {
    /// Most of its windows are a minute long, so that no count depends on the machine's speed.
    fn start(port: u16) -> Self {
        let config = |id, kind| {
            format!(
                r#""clusterMode": true, "clusterConfig": {{"flowId": {id}, "thresholdType": {kind}, "windowIntervalMs": 60000}}"#
            )
        };
        let flow = format!(
            r#"[{{"resource": "a", "count": 2, {}}}, {{"resource": "b", "count": 2, {}}},
                {{"resource": "c", "count": 1, "clusterMode": true, "clusterConfig": {{"flowId": 4, "thresholdType": 1}}}}]"#,
            config(1, 1),
            config(2, 0),
        );
        let items =
            r#"[{"object": "7", "classType": "long", "count": 2}, {"object": "中文", "count": 3}]"#;
        let param = format!(
            r#"[{{"resource": "d", "paramIdx": 0, "count": 1, "paramFlowItemList": {items}, {}}}]"#,
            config(3, 1)
        );
        let home = tempfile::tempdir().unwrap();
        let mut java = Command::new("java");
        java.arg(format!("-Duser.home={}", home.path().display()))
            .arg("--sun-misc-unsafe-memory-access=allow");
        java.args([
            "-classpath",
            &env::var("TOKEN_SERVER_CLASSPATH").unwrap(),
            "peers.TokenServer",
        ]);
        java.args([&port.to_string(), "shop"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = Self(java.spawn().unwrap(), home);
        writeln!(server.0.stdin.as_ref().unwrap(), "{}\n{param}", flow.replace('\n', "")).unwrap();
        let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "started"), "see {:?}", server.1);
        server
    }
}

impl Drop for TokenServer {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
#[ignore = "needs Java and Maven; tests/peers/run fleet servers runs it"]
fn the_real_server_grants_refuses_counts_clients_and_is_found_again() {
    let port = free_port();
    let server = TokenServer::start(port);
    let rules = rules![
        Rule::rate("r", 2).shared(Cluster::global(1).window(secs(60), 10)),
        Rule::rate("average", 2).shared(Cluster::per_client(2)),
        Rule::key_rate("keyed", 1).shared(Cluster::global(3)),
        Rule::rate("second", 1).shared(Cluster::global(4)),
        Rule::rate("unknown", 10).per(secs(3600)).shared(Cluster::global(99)),
    ];
    let join = || {
        member(TokenClient::token_server(&format!("127.0.0.1:{port}")).namespace("shop"), &rules)
    };
    let [(ann, anns), (bob, bobs)] = [join(), join()];
    eventually(|| {
        [&anns, &bobs].iter().all(|client| client.status().is_up && client.status().clients == 2)
    });
    let count = |one: &Sentinel, name, key: Key<'_>| {
        (0..300).filter(|_| one.named(name).key(key).check().is_ok()).count()
    };

    // Java passes a call while the window's mean rate leaves room for one more each second.
    let most = |per_second: usize| (per_second - 1) * 60 + 1;
    assert_eq!((passes(&ann, 40), passes(&bob, 300)), (40, most(2) - 40));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let at_once = runtime.block_on(join_all((0..300).map(|_| ann.named("average").enter_async())));
    assert_eq!(at_once.iter().flatten().count(), most(2 * 2));
    let long = "k".repeat(5000);
    let keys = [Key::from(7), "中文".into(), 8.into(), long.as_str().into(), b"\xff".into()];
    assert_eq!(keys.map(|key| count(&ann, "keyed", key)), [most(2), most(3), 1, 1, 1]);
    assert_eq!(keys.map(|key| count(&bob, "keyed", key)), [0; 5]);
    assert_eq!(count(&ann, "unknown", Key::Absent), 5);
    eventually(|| {
        ann.named("second").prioritized().reserve().is_ok_and(|call| call.wait() > ms(50))
    });

    drop(server);
    eventually(|| !anns.status().is_up && !bobs.status().is_up);
    assert_eq!(passes(&bob, 100), 0, "the server's last word was that the window is spent");
    let _server = TokenServer::start(port);
    eventually(|| anns.status().is_up && passes(&ann, 1) == 1);
}

fn read_frame(stream: &mut TcpStream) -> Option<Vec<u8>> {
    let mut length = [0; 2];
    stream.read_exact(&mut length).ok()?;
    let mut payload = vec![0; u16::from_be_bytes(length).into()];
    stream.read_exact(&mut payload).ok().map(|()| payload)
}

/// Answers pings for two clients, and each `batch` of other requests last first, with what `reply` makes.
fn stand_in(batch: usize, reply: fn(&[u8]) -> Vec<u8>) -> (Sentinel, TokenClient) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        let (mut stream, mut held) = (listener.accept().unwrap().0, Vec::new());
        while let Some(request) = read_frame(&mut stream) {
            let is_ping = request[4] == 0;
            let answer =
                [&request[..5], &if is_ping { vec![0, 0, 0, 0, 2] } else { reply(&request[4..]) }]
                    .concat();
            let frame = [&(answer.len() as u16).to_be_bytes()[..], &answer].concat();
            if is_ping {
                stream.write_all(&frame).unwrap();
                continue;
            }
            held.push(frame);
            if held.len() == batch {
                held.drain(..).rev().flatten().for_each(|byte| stream.write_all(&[byte]).unwrap());
            }
        }
    });
    let hourly = Rule::rate("r", 6).per(secs(3600)).shared(Cluster::global(0x0102));
    member(
        TokenClient::token_server(&address),
        &rules![hourly, Rule::key_rate("keyed", 1).shared(Cluster::global(3))],
    )
}

#[test]
fn requests_are_pipelined_and_answers_may_come_in_any_order_and_in_pieces() {
    let (sentinel, _) = stand_in(3, |request| {
        let (head, key) = request.split_at(request.len() - 1);
        assert_eq!(head, [2, 0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 1, 7, 0, 0, 0, 1]);
        vec![u8::from(key == b"b"), 0, 0, 0, 0, 0, 0, 0, 0]
    });
    let calls = ["a", "b", "c"].map(|key| sentinel.named("keyed").key(key).enter_async());
    let answers =
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(join_all(calls));
    assert_eq!(answers.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true]);
}

#[test]
fn a_server_over_its_cap_of_requests_leaves_the_call_to_its_share() {
    let (sentinel, client) = stand_in(1, |request| {
        assert_eq!(request, [1, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 1, 0]);
        vec![-2_i8 as u8]
    });
    assert_eq!(answers(&sentinel, 5), "+++--");
    assert!(client.status().is_up);
}

#[test]
fn an_answer_that_makes_no_sense_is_an_outage() {
    let (sentinel, client) = stand_in(1, |_| Vec::new());
    assert_eq!(answers(&sentinel, 5), "+++--");
    assert_eq!(client.status().outages, 1);
}
