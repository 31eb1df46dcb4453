//! Cipher suites, under their IANA and OpenSSL names.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Suite(pub u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyType {
    Rsa,
    Ecdsa,
}

impl KeyType {
    pub fn name(self) -> &'static str {
        match self {
            KeyType::Rsa => "RSA",
            KeyType::Ecdsa => "ECDSA",
        }
    }

    /// The suite that HTTP/2 requires of a server with such a key.
    pub fn required_suite(self) -> Suite {
        Suite(if self == KeyType::Rsa { 0xc02f } else { 0xc02b })
    }
}

/// What Go can serve below TLS 1.3, best first.
pub(crate) const GO: [u16; 22] = [
    0xc02b, 0xc02f, 0xc02c, 0xc030, 0xcca9, 0xcca8, 0xc009, 0xc013, 0xc00a, 0xc014, 0xc023, 0xc027, 0x009c, 0x009d,
    0x002f, 0x0035, 0x003c, 0xc012, 0x000a, 0xc007, 0xc011, 0x0005,
];

fn table() -> impl Iterator<Item = (Suite, &'static str, &'static str)> {
    include_str!("../data/suites.txt").lines().filter_map(|line| {
        let mut words = line.split(' ');
        Some((Suite(u16::from_str_radix(words.next()?, 16).ok()?), words.next()?, words.next()?))
    })
}

impl Suite {
    /// By IANA's name, or by Go's older one for ChaCha20.
    pub fn from_iana(name: &str) -> Option<Suite> {
        table()
            .find(|(_, iana, _)| {
                *iana == name || (name.ends_with("POLY1305") && iana.strip_suffix("_SHA256") == Some(name))
            })
            .map(|(suite, ..)| suite)
    }

    pub fn from_openssl(name: &str) -> Option<Suite> {
        table().find(|(.., openssl)| *openssl == name).map(|(suite, ..)| suite)
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        table().flat_map(|(_, iana, openssl)| [iana, openssl])
    }

    pub fn openssl(self) -> &'static str {
        table().find(|(suite, ..)| *suite == self).map_or("", |(.., openssl)| openssl)
    }

    /// The name that etcd and OpenShift 3 know it by.
    pub(crate) fn short_name(self) -> String {
        self.to_string().replace("POLY1305_SHA256", "POLY1305")
    }

    pub fn is_tls13(self) -> bool {
        self.0 >> 8 == 0x13
    }

    /// Whether its key is exchanged with plain RSA, so that the server signs nothing.
    pub(crate) fn needs_no_signature(self) -> bool {
        matches!(self.0, 0x01..=0x0a | 0x2f | 0x35 | 0x3b..=0x3d | 0x41 | 0x84 | 0x96 | 0x9c | 0x9d | 0xba | 0xc0)
    }

    pub(crate) fn is_in_go(self) -> bool {
        GO.contains(&self.0)
    }

    /// Whether HTTP/2 approves of it: forward secret, with an AEAD.
    pub(crate) fn suits_http2(self) -> bool {
        GO.iter().take(6).any(|id| *id == self.0)
    }

    pub fn key(self) -> KeyType {
        if self.to_string().contains("ECDSA") { KeyType::Ecdsa } else { KeyType::Rsa }
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match table().find(|(suite, ..)| suite == self) {
            Some((_, iana, _)) => f.write_str(iana),
            None => write!(f, "0x{:04X}", self.0),
        }
    }
}
