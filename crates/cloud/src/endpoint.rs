//! The address of a server to be probed.

use std::str::FromStr;

/// `HOST:PORT`, with an IPv6 address in brackets.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub(crate) text: String,
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Endpoint, String> {
        let parts = text.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
        let (host, port) = parts.ok_or("expected HOST:PORT")?;
        let bare = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        if bare.is_none() && (host.is_empty() || host.len() > 253 || host.contains([':', '/'])) {
            return Err("expected HOST:PORT, with an IPv6 address in brackets".into());
        }
        Ok(Endpoint { text: text.to_owned(), host: bare.unwrap_or(host).to_owned(), port })
    }
}
