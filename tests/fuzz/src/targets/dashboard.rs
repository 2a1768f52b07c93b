//! The dashboard's commands, sent to a port on loopback that saves to a file in each format.
//!
//! An input is a line with a path and a query, and then the `data` of a form.

use std::{
    fs,
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    sync::LazyLock,
};

use percent_encoding::{CONTROLS, NON_ALPHANUMERIC, percent_encode};
use sentinel_std::{
    MockClock, Owner, RuleFile, Sentinel,
    dashboard::{CommandPort, Dashboard},
};

use super::{
    Target,
    rule_file::{JAVA_RULES, TOML_RULES, YAML_RULES},
};
use crate::support::{listing, parts, reset, scratch, seeds};

pub const DASHBOARD: Target = Target {
    name: "dashboard",
    seeds: || {
        seeds(&[
            "metric?startTime=0&endTime=9&maxLines=5&identity=a\n",
            "clusterNode?type=notZero&rates=lastSecond\n",
            "jsonTree\n",
            "setRules?type=flow\n[{\"resource\": \"b\", \"count\": 4, \"grade\": 0, \"clusterMode\": false}]",
            "setRules?type=degrade\n[{\"resource\": \"a\", \"count\": 0.5, \"grade\": 1, \"timeWindow\": 2}]",
            "setRules?type=system\n[{\"qps\": 10, \"avgRt\": -1}, {\"maxThread\": 3}]",
            "setRules?type=authority\n[{\"resource\": \"b\", \"limitApp\": \"o,p\", \"strategy\": 1}]",
            "setParamFlowRules\n[{\"resource\": \"a\", \"paramIdx\": -1, \"count\": 4, \
             \"paramFlowItemList\": [{\"object\": \"7\", \"classType\": \"int\", \"count\": 9}]}]",
        ])
    },
    check,
};

const AGENTS: [&str; 2] = ["Apache-HttpAsyncClient/4", "script"];
/// Each kind's command to list, and to push.
const PAGES: [[&str; 2]; 5] = [
    ["getRules?type=flow", "setRules?type=flow"],
    ["getRules?type=degrade", "setRules?type=degrade"],
    ["getRules?type=system", "setRules?type=system"],
    ["getRules?type=authority", "setRules?type=authority"],
    ["getParamFlowRules", "setParamFlowRules"],
];

struct Machine {
    sentinel: Sentinel<MockClock>,
    port: CommandPort,
    file: RuleFile,
    first_text: &'static str,
    /// It takes the heartbeats, and answers none.
    _dashboard: TcpListener,
}

impl Machine {
    fn new((name, first_text): (&str, &'static str)) -> Self {
        let file = RuleFile::new(scratch().join(name));
        fs::write(file.path(), first_text).unwrap();
        let sentinel =
            Sentinel::builder().clock(MockClock::new()).watch(file.clone()).build().unwrap();
        let dashboard = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = Dashboard::new("fuzz", dashboard.local_addr().unwrap().to_string())
            .listen(([127, 0, 0, 1], 0).into())
            .allow_writes()
            .join(&sentinel);
        Self { sentinel, port: port.unwrap(), file, first_text, _dashboard: dashboard }
    }

    /// The body of the reply, if it is a success.
    fn ask(&self, agent: &str, command: &[u8], data: &[u8]) -> Option<String> {
        let (command, address) = (percent_encode(command, CONTROLS), self.port.address());
        let form = format!("data={}", percent_encode(data, NON_ALPHANUMERIC));
        let request = format!(
            "POST /{command} HTTP/1.1\r\nhost: {address}\r\nuser-agent: {agent}\r\ncontent-length: {}\r\n\r\n{form}",
            form.len()
        );
        let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
        stream.write_all(request.as_bytes()).unwrap();
        // A refusal can come with a reset, if the port has not read all of the request.
        let _ = stream.read_to_string(&mut reply);
        reset(stream);
        Some(reply.strip_prefix("HTTP/1.1 200")?.split_once("\r\n\r\n")?.1.into())
    }

    fn text(&self) -> Vec<u8> {
        self.file.read_bytes().unwrap()
    }

    fn check(&self, agent: &str, command: &[u8], data: &[u8]) -> bool {
        fs::write(self.file.path(), self.first_text).unwrap();
        let page = PAGES.iter().find(|[_, push]| push.as_bytes() == command);
        let list = |[list, _]: &[&str; 2]| self.ask(agent, list.as_bytes(), b"");
        page.and_then(list);
        let is_done = self.ask(agent, command, data).is_some();
        let saved = self.text();
        if saved == self.first_text.as_bytes() {
            return is_done;
        }
        assert!(is_done, "a refused command changed the file");
        let restarted = Sentinel::with_clock(MockClock::new());
        restarted.load_set(Owner::Watched(0), &self.file.parse(&saved).unwrap()).unwrap();
        assert_eq!(listing(&restarted), listing(&self.sentinel));

        if let Some(listed) = page.and_then(list) {
            self.ask(agent, command, listed.as_bytes()).expect("it takes back what it lists");
            assert_eq!(self.text(), saved, "pushing what was listed changed the file");
        }
        true
    }
}

fn check(input: &[u8]) -> bool {
    static MACHINES: LazyLock<[Machine; 3]> = LazyLock::new(|| {
        [("a.json", JAVA_RULES), ("a.yaml", YAML_RULES), ("a.toml", TOML_RULES)].map(Machine::new)
    });
    let [command, data] = parts(input, b'\n');
    // Lengths that are 1 apart give another file, and 3 apart another sender.
    let (machine, agent) = (&MACHINES[input.len() % 3], AGENTS[input.len() / 3 % 2]);
    machine.check(agent, command, data)
}
