//! The time that the dashboard waits for each command, when every resource is busy and has a rule.

use std::{error::Error, fs, net::TcpListener, time::Instant};

use harness::{Figures, median};
use sentinel_std::{MockClock, Sentinel, dashboard::Dashboard, secs};

const ROUNDS: usize = 15;

type Outcome<T> = Result<T, Box<dyn Error>>;

pub fn measure() -> Outcome<Figures> {
    let mut figures = Figures::default();
    for (size, resources) in [("1k", 1000), ("10k", 10_000)] {
        for (command, millis) in time_commands(resources)? {
            figures.add(format!("dashboard_{command}_{size}_ms"), millis);
        }
    }
    Ok(figures)
}

/// Every field that the dashboard pushes. Only the first rule's count differs between editions.
fn rules(resources: usize, edition: usize) -> String {
    let rule = |number| {
        let count = if number == 0 { 100 + edition } else { 100 };
        format!(
            r#"{{"clusterMode":false,"controlBehavior":0,"count":{count}.0,"grade":1,"limitApp":"default","maxQueueingTimeMs":500,"regex":false,"resource":"/api/{number}","strategy":0,"warmUpPeriodSec":10}}"#
        )
    };
    format!("[{}]", Vec::from_iter((0..resources).map(rule)).join(",\n"))
}

fn time_commands(resources: usize) -> Outcome<Vec<(&'static str, f64)>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("rules.json");
    fs::write(&path, format!(r#"{{"flow": {}}}"#, rules(resources, 0)))?;
    // On a mock clock a minute of traffic takes a moment.
    let sentinel = Sentinel::builder().clock(MockClock::new()).watch(&path).build()?;
    for _ in 0..60 {
        (0..resources).try_for_each(|number| sentinel.named(&format!("/api/{number}")).check())?;
        sentinel.clock().advance(secs(1));
    }
    let registry = TcpListener::bind("127.0.0.1:0")?;
    let dashboard = Dashboard::new("timed", registry.local_addr()?.to_string());
    let port = dashboard.listen("127.0.0.1:0".parse()?).allow_writes().join(&sentinel)?;
    let url = |command: &str| format!("http://{}/{command}", port.address());
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();

    let mut times = Vec::new();
    for (name, command, mentions) in [
        ("metric", "metric?startTime=50000&endTime=56000", 7),
        ("tree", "jsonTree?type=root", 1),
        ("resources", "clusterNode?type=zero", 1),
        ("list", "getRules?type=flow", 1),
    ] {
        let round = |_| {
            let start = Instant::now();
            let body = agent.get(url(command)).call()?.body_mut().read_to_string()?;
            let millis = start.elapsed().as_secs_f64() * 1000.0;
            assert_eq!(body.matches("/api/").count(), resources * mentions);
            Ok(millis)
        };
        times.push((name, median(&(0..ROUNDS).map(round).collect::<Outcome<Vec<_>>>()?)));
    }
    let push = |edition| {
        let data = rules(resources, edition);
        let start = Instant::now();
        agent.post(url("setRules")).send_form([("type", "flow"), ("data", &data)])?;
        Ok(start.elapsed().as_secs_f64() * 1000.0)
    };
    times.push(("push", median(&(1..=ROUNDS).map(push).collect::<Outcome<Vec<_>>>()?)));
    assert_eq!(sentinel.sources()[0].loads, 1 + ROUNDS as u64);
    Ok(times)
}
