//! A server that is absent, silent or set up wrongly.

use std::{net::TcpListener, sync::Mutex};

use sentinel_std::{
    Cluster, Rule, Sentinel,
    cluster::{RedisRules, TokenClient},
    secs,
};

use crate::{member, passes, redis_server::free_port};

const HOURLY: Rule = Rule::rate("r", 100).per(secs(3600)).shared(Cluster::global(1)).build();

#[test]
fn a_process_that_starts_without_its_server_holds_the_configured_share() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for port in [free_port(), silent.local_addr().unwrap().port()] {
        let address = format!("127.0.0.1:{port}");
        for client in
            [TokenClient::redis(format!("redis://{address}")), TokenClient::token_server(&address)]
        {
            let (sentinel, client) = member(client.clients(4), &[HOURLY]);
            assert_eq!(passes(&sentinel, 100), 25);
            let status = client.status();
            assert_eq!((status.is_up, status.clients, status.outages), (false, 4, 1));
            assert!(status.error.is_some());
        }
    }
}

#[test]
fn a_malformed_address_is_an_error_that_hides_the_password() {
    let errors = [
        TokenClient::redis("http://:hunter2@localhost").connect().unwrap_err().to_string(),
        TokenClient::redis("redis://:hunter2@localhost:port").connect().unwrap_err().to_string(),
        Sentinel::builder()
            .source(RedisRules::new(":hunter2@", "k", "c"))
            .build()
            .unwrap_err()
            .to_string(),
    ];
    assert!(
        errors.iter().all(|text| text.contains("invalid Redis URL") && !text.contains("hunter2")),
        "{errors:?}"
    );
    assert!(
        TokenClient::token_server("localhost")
            .connect()
            .unwrap_err()
            .to_string()
            .contains("host:port")
    );
    let mistaken = TokenClient::token_server("redis://:hunter2@127.0.0.1:1").connect();
    assert!(!mistaken.unwrap_err().to_string().contains("hunter2"));
    let blank = TokenClient::token_server("127.0.0.1:1").namespace(" ").connect();
    assert!(blank.unwrap_err().to_string().contains("namespace"));
}

#[test]
fn loading_a_cluster_rule_with_no_source_says_that_it_runs_locally() {
    static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    struct Lines;

    impl log::Log for Lines {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &log::Record<'_>) {
            LINES.lock().unwrap().push(record.args().to_string());
        }

        fn flush(&self) {}
    }

    log::set_logger(&Lines).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    Sentinel::new().load(&[Rule::rate("lonely", 1).shared(Cluster::global(1)).build()]).unwrap();
    let lines = LINES.lock().unwrap();
    assert!(
        lines.iter().any(|line| line.contains("\"lonely\"") && line.contains("run locally")),
        "{lines:?}"
    );
}
