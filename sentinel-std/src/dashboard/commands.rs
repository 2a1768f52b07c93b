//! The commands, by name.

use std::{borrow::Cow, net::IpAddr};

use hyper::{StatusCode, Uri, body::Bytes};
use sentinel_nostd::{Clock, RuleKind};

use super::{
    Denial, LOG_TARGET, VERSION,
    history::{self, Calendar, Query},
    nodes::{self, Rates},
    rules::{Book, Sender},
};
use crate::{Sentinel, rule_set::FileKind, source::Escaped};

/// A request that has been read whole.
pub(super) struct Command {
    pub uri: Uri,
    pub form: Bytes,
    pub is_post: bool,
    pub sender: Sender,
    pub peer: IpAddr,
}

impl Command {
    /// Decoded once. Java decodes `data` twice, which turns a `+` in a rule into a space.
    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        let query = form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes());
        let mut parameters = query.chain(form_urlencoded::parse(&self.form));
        parameters.find_map(|(given, value)| (given == name).then_some(value))
    }

    fn is(&self, name: &str, value: &str) -> bool {
        self.get(name).is_some_and(|given| given.eq_ignore_ascii_case(value))
    }

    fn number(&self, name: &str) -> Result<Option<u64>, Denial> {
        let number = self.get(name).map(|text| text.parse()).transpose();
        number.map_err(|_| Denial::bad_request(format_args!("{name} must be a whole number")))
    }

    fn kind(&self) -> Result<RuleKind, Denial> {
        let kinds = [RuleKind::Flow, RuleKind::Degrade, RuleKind::System, RuleKind::Authority];
        let named =
            kinds.into_iter().find(|&kind| self.is("type", &FileKind::from(kind).to_string()));
        named.ok_or_else(|| Denial::bad_request("invalid type"))
    }
}

pub(super) struct Commands<C, H> {
    sentinel: Sentinel<C, H>,
    book: Book,
    calendar: Calendar,
}

impl<C: Clock, H> Commands<C, H> {
    pub fn new(sentinel: Sentinel<C, H>, book: Book) -> Self {
        Self { sentinel, book, calendar: Calendar::default() }
    }

    pub fn run(&self, command: &Command) -> Result<String, Denial> {
        let Self { sentinel, book, calendar } = self;
        match command.uri.path().trim_matches('/') {
            "version" => Ok(VERSION.into()),
            "metric" => self.metric(command),
            "jsonTree" => Ok(nodes::tree(sentinel, calendar.now(sentinel))),
            "clusterNode" => {
                let rates = if command.is("rates", "lastSecond") {
                    Rates::LastSecond
                } else {
                    Rates::Window
                };
                let hides_idle = command.is("type", "notZero");
                Ok(nodes::resources(sentinel, calendar.now(sentinel), rates, hides_idle))
            }
            "getRules" => Ok(book.list(sentinel, command.kind()?, command.sender)),
            "getParamFlowRules" => Ok(book.list(sentinel, RuleKind::HotParam, command.sender)),
            "setRules" => self.push(command.kind()?, command),
            "setParamFlowRules" => self.push(RuleKind::HotParam, command),
            // The dashboard looks for these two words.
            name => Err(Denial::bad_request(format_args!("Unknown command \"{}\"", Escaped(name)))),
        }
    }

    fn metric(&self, command: &Command) -> Result<String, Denial> {
        let Some(start) = command.number("startTime")? else { return Ok(String::new()) };
        let (end, max_lines) = (command.number("endTime")?, command.number("maxLines")?);
        let resource = command.get("identity").filter(|name| !name.is_empty());
        let query = Query { start, end, max_lines, resource: resource.as_deref() };
        Ok(history::lines(&self.sentinel, &self.calendar, &query))
    }

    /// Three of the dashboard's pages show no refusal, so the log is the only place that says why.
    fn push(&self, kind: RuleKind, command: &Command) -> Result<String, Denial> {
        let pushed = match command.get("data") {
            // Otherwise whatever can make this machine fetch a URL could change its rules.
            _ if !command.is_post => Err(Denial::new(StatusCode::METHOD_NOT_ALLOWED, "use POST")),
            Some(data) => self.book.push(&self.sentinel, kind, &data, command.sender),
            None => Err(Denial::bad_request("data is required, as a field of a form")),
        };
        let (kind, peer) = (FileKind::from(kind), command.peer);
        match &pushed {
            Ok(summary) => log::info!(target: LOG_TARGET, "{peer} pushed {kind} rules: {summary}"),
            Err(Denial { reason, .. }) => {
                log::warn!(target: LOG_TARGET, "refused {kind} rules from {peer}: {}", Escaped(reason));
            }
        }
        pushed.map(|_| "success".into())
    }
}
