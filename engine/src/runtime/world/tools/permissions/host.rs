//! Hosts, and which of them are public.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use reqwest::Url;

/// A name or an address, spelt as in a URL. Without a port it stands for all ports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host {
    name: String,
    port: Option<u16>,
}

impl Host {
    pub(crate) fn of(url: &Url) -> Self {
        let name = url.host_str().unwrap_or_default().trim_end_matches('.');
        Self { name: name.to_owned(), port: url.port_or_known_default() }
    }

    /// The address that it spells, or that `localhost` stands for.
    fn address(&self) -> Option<IpAddr> {
        match self.name.as_str() {
            "localhost" => Some(Ipv4Addr::LOCALHOST.into()),
            name => name.trim_matches(['[', ']']).parse().ok(),
        }
    }

    /// Whether it is plain, without asking DNS, that this is not a public host.
    pub(super) fn is_private(&self) -> bool {
        self.address().is_some_and(|address| !is_public(address))
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        let is_same = self.name == other.name || self.address().is_some_and(|it| other.address() == Some(it));
        is_same && self.port.is_none_or(|port| other.port == Some(port))
    }
}

impl From<SocketAddr> for Host {
    fn from(socket: SocketAddr) -> Self {
        Self { name: spell(socket.ip()), port: Some(socket.port()) }
    }
}

impl FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(address) = text.parse() {
            return Ok(Self { name: spell(address), port: None });
        }
        let url =
            Url::parse(&format!("http://{text}")).ok().filter(|_| !text.contains(['/', '@', '?', '#', '*']));
        let url =
            url.ok_or_else(|| format!("`{text}` is not a host, such as `localhost` or `10.0.0.5:8080`"))?;
        Ok(Self { port: text.rsplit_once(':').and_then(|(_, port)| port.parse().ok()), ..Self::of(&url) })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

fn spell(address: IpAddr) -> String {
    if address.is_ipv6() { format!("[{address}]") } else { address.to_string() }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..128, ..]
                | [169, 254, ..]
                | [172, 16..32, ..]
                | [192, 0, 0, _]
                | [192, 168, ..]
                | [198, 18 | 19, ..]
        ),
        IpAddr::V6(address) => match embedded(address) {
            Some(inner) => is_public(inner.into()),
            // Only 2000::/3 is global, and of that 2001::/32 is a tunnel.
            None => {
                matches!(address.segments(), [0x2000..0x4000, ..]) && address.segments()[..2] != [0x2001, 0]
            }
        },
    }
}

/// The IPv4 address that a NAT64 or 6to4 address leads to.
fn embedded(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Some(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(text: &str) -> Host {
        text.parse().unwrap()
    }

    #[test]
    fn private_hosts_are_known_however_they_are_spelt() {
        let private = "localhost LOCALHOST. 127.1 2130706433 0x7f.0.0.1 0.0.0.0 10.1.2.3 100.64.0.1 169.254.0.1 \
            172.31.0.1 192.168.0.1 224.0.0.1 ::1 :: fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
        for text in private.split(' ') {
            assert!(host(text).is_private(), "{text}");
        }
        for text in
            ["example.com", "1.1.1.1", "172.32.0.1", "100.128.0.1", "2606:4700::1", "64:ff9b::101:101"]
        {
            assert!(!host(text).is_private(), "{text}");
        }
    }

    #[test]
    fn a_port_narrows_a_host() {
        assert!(host("localhost").covers(&host("127.0.0.1:8080")));
        assert!(host("db:80").covers(&host("db:80")));
        assert!(!host("db:80").covers(&host("db:81")));
        assert!(!host("db").covers(&host("db.example.com:80")));
    }
}
