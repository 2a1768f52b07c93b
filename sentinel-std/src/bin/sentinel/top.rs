//! `sentinel top`: a live table of a process's resources, from its command port.

use std::{
    cmp::Reverse,
    error::Error,
    io::{self, Write},
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    process::ExitCode,
    thread,
    time::Duration,
};

use console::Term;
use serde::Deserialize;
use ureq::Agent;

use crate::{
    columns,
    failure::Failure,
    printable::{counted, printable},
};

const DEFAULT_PORT: u16 = 8719;
const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_REPLY_LEN: u64 = 128 << 20;
const MAX_REASON_CHARS: usize = 200;
const HEADINGS: [&str; 8] = [
    "resource",
    "passed/s",
    "refused/s",
    "failed/s",
    "mean ms",
    "active",
    "refused/min",
    "breaker",
];

/// Show a running service's resources, rates, refusals and breakers, from its dashboard port.
#[derive(clap::Args)]
pub struct Options {
    /// HOST:PORT, a host whose port is 8719, or a port on this machine.
    address: String,
    /// The seconds between readings.
    #[arg(long, value_name = "SECONDS", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    interval: u16,
    /// Print every resource once, and exit. So it does if the output is not a terminal.
    #[arg(long)]
    once: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resource {
    resource: String,
    pass_qps: u64,
    block_qps: u64,
    exception_qps: u64,
    average_rt: u64,
    thread_num: i64,
    one_minute_block: u64,
    one_minute_total: u64,
    /// Java Sentinel reports none.
    breaker: Option<String>,
}

impl Resource {
    fn is_broken(&self) -> bool {
        self.breaker.as_ref().is_some_and(|state| state != "closed")
    }

    fn cells(&self) -> [String; HEADINGS.len()] {
        [
            printable(&self.resource),
            self.pass_qps.to_string(),
            self.block_qps.to_string(),
            self.exception_qps.to_string(),
            self.average_rt.to_string(),
            self.thread_num.to_string(),
            self.one_minute_block.to_string(),
            self.breaker.as_deref().map_or("-".into(), printable),
        ]
    }
}

pub fn run(options: &Options) -> Result<ExitCode, Failure> {
    let config = Agent::config_builder().timeout_global(Some(TIMEOUT)).http_status_as_error(false);
    let agent = config.proxy(None).max_redirects(0).build().into();
    let read = || fetch(&agent, &options.address);
    let first = read().map_err(|error| Failure::in_file(&options.address, error))?;

    let terminal = Term::buffered_stdout();
    if options.once || !terminal.is_term() {
        let mut out = io::BufWriter::new(io::stdout().lock());
        Failure::unless_closed_pipe(write(&mut out, &first, usize::MAX))?;
        return Ok(ExitCode::SUCCESS);
    }
    terminal.clear_screen().map_err(Failure::Output)?;
    let mut reading = Ok(first);
    loop {
        draw(&terminal, &options.address, &reading).map_err(Failure::Output)?;
        thread::sleep(Duration::from_secs(options.interval.into()));
        reading = read();
    }
}

/// The port takes a host name for a web page's, so it is asked by address.
fn resolve(address: &str) -> io::Result<Option<SocketAddr>> {
    let address = address.trim_start_matches("http://").trim_end_matches('/');
    let found = match address.parse::<u16>() {
        Ok(port) => return Ok(Some((Ipv4Addr::LOCALHOST, port).into())),
        Err(_) if address.contains(':') => address.to_socket_addrs(),
        Err(_) => (address, DEFAULT_PORT).to_socket_addrs(),
    };
    // By default the port listens on IPv4 only.
    Ok(found?.min_by_key(SocketAddr::is_ipv6))
}

/// What needs attention comes first: open breakers, then refusals, then traffic.
fn fetch(agent: &Agent, address: &str) -> Result<Vec<Resource>, Box<dyn Error>> {
    let address = resolve(address)?.ok_or("the name has no address")?;
    let url = format!("http://{address}/clusterNode?type=zero&rates=lastSecond");
    let mut reply = agent.get(url).call().map_err(|error| match error {
        ureq::Error::Io(error) if error.kind() != io::ErrorKind::ConnectionRefused => {
            format!("{error}; the port answers only its own machine and its dashboard")
        }
        ureq::Error::Io(error) => error.to_string(),
        error => error.to_string(),
    })?;
    let body = reply.body_mut().with_config().limit(MAX_REPLY_LEN).read_to_vec()?;
    if !reply.status().is_success() {
        let reason: String =
            String::from_utf8_lossy(&body).chars().take(MAX_REASON_CHARS).collect();
        return Err(format!("{}: {reason}", reply.status()).into());
    }
    let mut resources: Vec<Resource> =
        serde_json::from_slice(&body).map_err(|_| "this is not Sentinel's command port")?;
    resources.sort_by(|one, other| one.resource.cmp(&other.resource));
    resources.sort_by_key(|row| {
        Reverse((row.is_broken(), row.block_qps, row.pass_qps, row.one_minute_total))
    });
    Ok(resources)
}

fn write(out: &mut impl Write, resources: &[Resource], max_rows: usize) -> io::Result<()> {
    let sum =
        |figure: fn(&Resource) -> u64| resources.iter().map(figure).fold(0, u64::saturating_add);
    writeln!(
        out,
        "{}, {} passed and {} refused a second, {} not closed\n",
        counted(resources.len(), "resource"),
        sum(|row| row.pass_qps),
        sum(|row| row.block_qps),
        counted(resources.iter().filter(|row| row.is_broken()).count(), "breaker"),
    )?;
    columns::write(out, HEADINGS, resources.iter().take(max_rows).map(Resource::cells))?;
    out.flush()
}

/// Draws over the last table, which flickers less than clearing it.
fn draw(
    terminal: &Term,
    address: &str,
    reading: &Result<Vec<Resource>, Box<dyn Error>>,
) -> io::Result<()> {
    const LINES_BESIDE_ROWS: usize = 4;
    let (height, width) = terminal.size();
    let mut text = format!("{}: ", printable(address)).into_bytes();
    match reading {
        Ok(resources) => {
            write(&mut text, resources, usize::from(height).saturating_sub(LINES_BESIDE_ROWS))?
        }
        Err(error) => writeln!(text, "{}; trying again", printable(&error.to_string()))?,
    }
    terminal.move_cursor_to(0, 0)?;
    for line in String::from_utf8_lossy(&text).lines() {
        terminal.clear_line()?;
        terminal.write_line(&console::truncate_str(line, width.into(), ""))?;
    }
    terminal.clear_to_end_of_screen()?;
    terminal.flush()
}
