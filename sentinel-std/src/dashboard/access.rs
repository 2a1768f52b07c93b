//! Who is answered. The dashboard can send no credential, so its address has to do.

use std::{net::IpAddr, sync::Mutex};

use hyper::{
    HeaderMap,
    header::{HOST, ORIGIN, REFERER, USER_AGENT},
    http::uri::Authority,
};
use ipnet::IpNet;

use super::Denial;
use crate::sync::lock;

pub(super) struct Peers {
    networks: Vec<IpNet>,
    /// What the dashboard's name last stood for.
    dashboard: Mutex<Vec<IpAddr>>,
}

impl Peers {
    pub fn new(networks: Vec<IpNet>) -> Self {
        Self { networks, dashboard: Mutex::default() }
    }

    pub fn set_dashboard(&self, addresses: impl Iterator<Item = IpAddr>) {
        *lock(&self.dashboard) = addresses.map(|address| address.to_canonical()).collect();
    }

    pub fn admit(&self, peer: IpAddr) -> bool {
        // A dual-stack socket reports an IPv4 peer as an IPv6 one.
        let peer = peer.to_canonical();
        peer.is_loopback()
            || self.networks.iter().any(|network| network.contains(&peer))
            || lock(&self.dashboard).contains(&peer)
    }
}

/// Any web page can make its visitor's browser send a request to loopback.
pub(super) fn refuse_browsers(headers: &HeaderMap) -> Result<(), Denial> {
    let is_browser = headers.contains_key(ORIGIN)
        || headers.contains_key(REFERER)
        || headers.contains_key("sec-fetch-site")
        || headers.get(USER_AGENT).is_some_and(|agent| agent.as_bytes().starts_with(b"Mozilla/"));
    if is_browser {
        return Err(Denial::forbidden("requests from browsers are refused"));
    }
    // A page that has pointed its own name at this address can shed those marks, but not that name.
    let is_address =
        |host: &[u8]| Authority::try_from(host).is_ok_and(|host| address_in(host.host()).is_some());
    if !headers.get_all(HOST).iter().all(|host| is_address(host.as_bytes())) {
        return Err(Denial::forbidden("ask by IP address: a host name may be a web page's"));
    }
    Ok(())
}

/// The address that a URL's host stands for without asking a name server.
pub(super) fn address_in(host: &str) -> Option<IpAddr> {
    match host.eq_ignore_ascii_case("localhost") {
        true => Some([127, 0, 0, 1].into()),
        false => host.trim_matches(['[', ']']).parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_the_dashboard_and_its_networks_are_admitted() {
        let address = |text: &str| text.parse::<IpAddr>().unwrap();
        let peers = Peers::new(vec!["198.51.100.0/24".parse().unwrap()]);
        peers.set_dashboard([address("192.0.2.5")].into_iter());
        for peer in ["127.0.0.1", "::1", "192.0.2.5", "::ffff:192.0.2.5", "198.51.100.77"] {
            assert!(peers.admit(address(peer)), "{peer}");
        }
        for peer in ["192.0.2.6", "::ffff:192.0.2.6", "198.51.101.1", "2001:db8::1"] {
            assert!(!peers.admit(address(peer)), "{peer}");
        }

        peers.set_dashboard([address("192.0.2.6")].into_iter());
        assert!(peers.admit(address("192.0.2.6")));
        assert!(!peers.admit(address("192.0.2.5")));
    }
}
