//! Who sent a request: the socket's peer, or whom a trusted proxy names.

use std::{
    io::Write,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    str,
    sync::Arc,
};

use http::{HeaderMap, HeaderName};
use ipnet::{IpNet, Ipv4Net};

use super::{FaultCounts, ForwardingHeader, RequestHead, SetupFault};

/// RFC 6598's range, which clouds and meshes use as a private one.
const SHARED_ADDRESSES: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10);

type FindPeer = dyn Fn(&RequestHead<'_>) -> Option<IpAddr> + Send + Sync;

/// How a layer tells its clients apart.
#[derive(Clone, Default)]
pub(super) struct Clients {
    pub find_peer: Option<Arc<FindPeer>>,
    pub proxies: Option<Proxies>,
    pub origin_header: Option<HeaderName>,
}

#[derive(Clone)]
pub(super) struct Proxies {
    pub networks: Vec<IpNet>,
    pub header: ForwardingHeader,
}

/// The sender of one request.
#[derive(Default)]
pub(super) struct Sender<'r> {
    pub address: Option<IpAddr>,
    pub origin: Option<&'r str>,
    /// The fault, and the peer that it was met with.
    fault: Option<(SetupFault, Option<IpAddr>)>,
}

impl Sender<'_> {
    #[inline]
    pub fn report_fault(&self, counts: &FaultCounts) {
        if let Some((fault, peer)) = self.fault {
            counts.report(fault, peer);
        }
    }
}

impl Clients {
    #[inline]
    pub fn sender_of<'r>(&self, request: &RequestHead<'r>) -> Sender<'r> {
        let peer =
            self.find_peer.as_ref().map_or_else(|| socket_peer(request), |find| find(request));
        let Some(peer) = peer.map(|peer| peer.to_canonical()) else {
            return Sender { fault: Some((SetupFault::NoPeerAddress, None)), ..Sender::default() };
        };
        let headers = request.headers;
        let Some(proxies) = self.proxies.as_ref().filter(|proxies| proxies.include(peer)) else {
            let is_proxy = is_private(peer) && self.has_proxy_header(headers);
            let fault = is_proxy.then_some((SetupFault::UnlistedProxy, Some(peer)));
            return Sender { address: Some(peer), origin: None, fault };
        };
        let client = proxies.client_in(headers);
        Sender {
            address: client.or(Some(peer)),
            origin: self.origin_in(headers),
            fault: client.is_none().then_some((SetupFault::NoForwardedClient, Some(peer))),
        }
    }

    fn has_proxy_header(&self, headers: &HeaderMap) -> bool {
        headers.keys().any(|name| {
            ForwardingHeader::ALL.iter().any(|header| header.name() == name)
                || self.origin_header.as_ref() == Some(name)
        })
    }

    /// Of several values, the last is the proxy's.
    fn origin_in<'r>(&self, headers: &'r HeaderMap) -> Option<&'r str> {
        let value = headers.get_all(self.origin_header.as_ref()?).into_iter().next_back()?;
        str::from_utf8(value.as_bytes()).ok()
    }
}

impl Proxies {
    fn include(&self, address: IpAddr) -> bool {
        let mapped = match address {
            IpAddr::V4(address) => IpAddr::V6(address.to_ipv6_mapped()),
            IpAddr::V6(_) => address,
        };
        let is_mapped = |network: &IpNet| network.network().to_canonical().is_ipv4();
        self.networks.iter().any(|network| {
            network.contains(&address) || is_mapped(network) && network.contains(&mapped)
        })
    }

    /// The rightmost hop that is no proxy, or the leftmost if all are.
    fn client_in(&self, headers: &HeaderMap) -> Option<IpAddr> {
        let mut client = None;
        for hop in self.header.hops(headers) {
            client = hop;
            if !hop.is_some_and(|hop| self.include(hop)) {
                break;
            }
        }
        client
    }
}

fn socket_peer(request: &RequestHead<'_>) -> Option<IpAddr> {
    #[cfg(feature = "axum")]
    if let Some(info) = request.extensions.get::<axum::extract::ConnectInfo<SocketAddr>>() {
        return Some(info.0.ip());
    }
    #[cfg(feature = "tonic")]
    if let Some(info) = request.extensions.get::<tonic::transport::server::TcpConnectInfo>() {
        return info.remote_addr().map(|address| address.ip());
    }
    request.extensions.get().map(SocketAddr::ip)
}

fn is_private(address: IpAddr) -> bool {
    address.is_loopback()
        || match address {
            IpAddr::V4(v4) => {
                v4.is_private() || v4.is_link_local() || SHARED_ADDRESSES.contains(&v4)
            }
            IpAddr::V6(v6) => v6.is_unique_local() || v6.is_unicast_link_local(),
        }
}

/// A client as an argument: `192.0.2.1`, `2001:db8:0:1::` for that /64, or `unknown`. It is text, so that
/// a rule's exceptions can name it.
pub(super) struct ClientKey {
    text: [u8; Self::LONGEST.len()],
    length: usize,
}

impl ClientKey {
    const LONGEST: &str = "ffff:ffff:ffff:ffff::";

    #[inline(always)]
    pub fn of(address: Option<IpAddr>) -> Self {
        let mut key = Self { text: [0; _], length: 0 };
        match address.map(crate::client::group) {
            Some(IpAddr::V4(address)) => key.push_dotted(address),
            Some(network) => key.push_display(network),
            None => key.push_display("unknown"),
        }
        key
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.text[..self.length]
    }

    fn push_display(&mut self, value: impl std::fmt::Display) {
        let mut room = &mut self.text[self.length..];
        write!(room, "{value}").expect("no key is longer than the longest");
        self.length = Self::LONGEST.len() - room.len();
    }

    /// As `Display` would, at a fraction of its cost. It is one store, which the hash can read back at once.
    #[inline]
    fn push_dotted(&mut self, address: Ipv4Addr) {
        let mut text = 0_u128;
        for octet in address.octets().into_iter().rev() {
            let digits = [b'0' + octet / 100, b'0' + octet / 10 % 10, b'0' + octet % 10, b'.'];
            let leading_zeros = usize::from(octet < 100) + usize::from(octet < 10);
            let length = digits.len() - leading_zeros;
            text = text << (8 * length)
                | u128::from(u32::from_le_bytes(digits) >> (8 * leading_zeros));
            self.length += length;
        }
        self.text[..size_of::<u128>()].copy_from_slice(&text.to_le_bytes());
        self.length -= ".".len();
    }
}
