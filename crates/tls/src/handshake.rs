//! A ClientHello, and what a server's answer to it shows. No library could offer all that must be tried.

use crate::{KeyType, Suite, Version};

/// A server's first flight is a few kilobytes. One that goes on past this is not followed.
pub const MOST_BYTES: usize = 256 << 10;

/// Every suite that is asked for under a version: the ranges that IANA has assigned from.
pub fn offer(version: Version) -> Vec<Suite> {
    let ids: Vec<u16> = if version == Version::Tls13 {
        (0x1301..=0x1305).collect()
    } else {
        (0x0001..=0x00c5).chain(0xc001..=0xc0af).chain(0xcca8..=0xccae).collect()
    };
    ids.into_iter().map(Suite).collect()
}

/// Every signature scheme that a server's key may be bound to: ECDSA, RSA-PSS, EdDSA, brainpool, ML-DSA, and each
/// older pair of a hash with RSA, DSA or ECDSA.
pub fn signature_schemes() -> impl Iterator<Item = u16> {
    let older = [4, 5, 6, 3, 2].into_iter().flat_map(|hash| [3, 1, 2].map(|key| hash << 8 | key));
    (0x0804..=0x080b).chain(0x081a..=0x081c).chain(0x0904..=0x0906).chain(older)
}

fn prefixed(width: usize, body: &[u8]) -> Vec<u8> {
    body.len().to_be_bytes().into_iter().skip(size_of::<usize>() - width).chain(body.iter().copied()).collect()
}

fn pairs(values: impl IntoIterator<Item = u16>) -> Vec<u8> {
    values.into_iter().flat_map(u16::to_be_bytes).collect()
}

/// A record that offers just `version` and `suites`. No key is agreed, so `random` need not be secret.
pub fn client_hello(version: Version, suites: &[Suite], server_name: Option<&str>, random: [u8; 32]) -> Vec<u8> {
    // The usual curves come first. The rest are there so that no certificate, and no suite with it, stays hidden.
    let groups = [29, 23, 24, 25, 30].into_iter().chain(26..=28).chain(31..=33).chain(1..=22).chain(256..=260);
    let groups = groups.chain(0x0200..=0x0202).chain(0x11eb..=0x11ed);
    let points = vec![3, 0, 1, 2];
    let mut extensions = vec![(10, prefixed(2, &pairs(groups))), (11, points), (23, Vec::new()), (0xff01, vec![0])];
    extensions
        .extend(server_name.map(|name| (0, prefixed(2, &[&[0], prefixed(2, name.as_bytes()).as_slice()].concat()))));
    extensions.extend((version >= Version::Tls12).then(|| (13, prefixed(2, &pairs(signature_schemes())))));
    if version == Version::Tls13 {
        extensions.extend([
            (43, prefixed(1, &pairs([version.wire()]))),
            (51, prefixed(2, &[pairs([29]), prefixed(2, &random)].concat())),
        ]);
    }
    let extensions: Vec<u8> =
        extensions.into_iter().flat_map(|(kind, body)| [pairs([kind]), prefixed(2, &body)].concat()).collect();
    let extensions = if version == Version::Ssl3 { Vec::new() } else { prefixed(2, &extensions) };
    let suites = prefixed(2, &pairs(suites.iter().map(|suite| suite.0)));
    let hello = [pairs([version.min(Version::Tls12).wire()]), random.to_vec(), vec![0], suites, vec![1, 0], extensions]
        .concat();
    [vec![22], pairs([version.min(Version::Tls10).wire()]), prefixed(2, &[vec![1], prefixed(3, &hello)].concat())]
        .concat()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// More bytes are needed.
    Incomplete,
    Alert(u8),
    Hello {
        version: u16,
        suite: Suite,
        /// The server's certificate, which is sent in the clear below TLS 1.3.
        certificate: Option<Vec<u8>>,
        /// Whether more bytes could not add a certificate.
        is_whole: bool,
    },
    NotTls,
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn number(&mut self, width: usize) -> Option<usize> {
        Some(self.take(width)?.iter().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    fn block(&mut self, width: usize) -> Option<Cursor<'a>> {
        self.number(width).and_then(|length| self.take(length)).map(Cursor)
    }
}

/// Reads all that a server has sent so far. Records may be split or joined anywhere.
pub fn answer(bytes: &[u8]) -> Answer {
    let (mut records, mut messages, mut alert) = (Cursor(bytes), Vec::new(), None);
    while let Some(kind) = records.number(1) {
        if !(20..=23).contains(&kind) || records.0.first().is_some_and(|major| *major != 3) {
            alert = Some(Answer::NotTls);
            break;
        }
        let Some(body) = records.take(2).and_then(|_| records.block(2)) else { break };
        if kind != 22 {
            // A warning, such as for an unrecognised name, is followed by the hello.
            match body.0 {
                [1, code] if kind == 21 && *code != 0 => continue,
                [_, code] if kind == 21 => alert = Some(Answer::Alert(*code)),
                _ => alert = Some(Answer::NotTls),
            }
            break;
        }
        messages.extend_from_slice(body.0);
    }
    let mut messages = Cursor(&messages);
    let mut next = || Some((messages.number(1)?, messages.block(3)?));
    let Some((kind, hello)) = next() else { return alert.unwrap_or(Answer::Incomplete) };
    let Some((version, suite)) = server_hello(hello).filter(|_| kind == 2) else { return Answer::NotTls };
    let second = next().filter(|_| version < Version::Tls13.wire());
    let is_whole = version >= Version::Tls13.wire() || second.is_some() || alert.is_some();
    let certificate =
        second.filter(|(kind, _)| *kind == 11).and_then(|(_, mut body)| Some(body.block(3)?.block(3)?.0.to_vec()));
    Answer::Hello { version, suite, certificate, is_whole }
}

fn server_hello(mut hello: Cursor<'_>) -> Option<(u16, Suite)> {
    let mut version = hello.number(2)?;
    hello.take(32).and_then(|_| hello.block(1))?;
    let suite = hello.number(2)?;
    hello.take(1)?;
    let mut extensions = if hello.0.is_empty() { hello } else { hello.block(2)? };
    while let Some(kind) = extensions.number(2) {
        let mut body = extensions.block(2)?;
        if kind == 43 {
            version = body.number(2)?;
        }
    }
    Some((version as u16, Suite(suite as u16)))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    /// Nothing, for a key that is neither RSA nor ECDSA.
    pub key: Option<KeyType>,
    pub names: Vec<String>,
}

impl Certificate {
    pub fn parse(der: &[u8]) -> Option<Certificate> {
        use x509_parser::extensions::GeneralName;
        use x509_parser::public_key::PublicKey;
        let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
        let key = match certificate.public_key().parsed() {
            Ok(PublicKey::RSA(_)) => Some(KeyType::Rsa),
            Ok(PublicKey::EC(_)) => Some(KeyType::Ecdsa),
            _ => None,
        };
        let name = |name: &GeneralName<'_>| match name {
            GeneralName::DNSName(name) => Some((*name).to_owned()),
            GeneralName::IPAddress(bytes) => {
                let address = <[u8; 4]>::try_from(*bytes)
                    .map(std::net::IpAddr::from)
                    .or_else(|_| <[u8; 16]>::try_from(*bytes).map(Into::into));
                address.ok().map(|address| address.to_string())
            }
            _ => None,
        };
        let alternatives = certificate
            .subject_alternative_name()
            .ok()
            .flatten()
            .into_iter()
            .flat_map(|each| each.value.general_names.iter().filter_map(name));
        let common = certificate.subject().iter_common_name().filter_map(|name| name.as_str().ok()).map(str::to_owned);
        Some(Certificate {
            key,
            names: common.chain(alternatives).collect::<std::collections::BTreeSet<_>>().into_iter().collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A ServerHello and a certificate, in records of `size` bytes.
    fn flight(size: usize) -> Vec<u8> {
        let hello = [pairs([0x0303]), vec![7; 32], vec![0], pairs([0xc02f]), vec![0]].concat();
        let messages =
            [vec![2], prefixed(3, &hello), vec![11], prefixed(3, &prefixed(3, &prefixed(3, b"der")))].concat();
        messages.chunks(size).flat_map(|chunk| [vec![22, 3, 3], prefixed(2, chunk)].concat()).collect()
    }

    #[test]
    fn alerts_and_other_protocols_are_told_apart() {
        assert_eq!(answer(&[21, 3, 3, 0, 2, 2, 70]), Answer::Alert(70));
        assert_eq!(answer(b"HTTP/1.1 400"), Answer::NotTls);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn records_may_be_split_anywhere(size in 1..80_usize) {
            let whole = Answer::Hello { version: 0x0303, suite: Suite(0xc02f), certificate: Some(b"der".to_vec()), is_whole: true };
            prop_assert_eq!(answer(&flight(size)), whole);
        }

        #[test]
        fn a_short_flight_asks_for_more(size in 1..80_usize, cut in any::<prop::sample::Index>()) {
            let bytes = flight(size);
            let wants_more = matches!(answer(&bytes[..cut.index(bytes.len())]), Answer::Incomplete | Answer::Hello { suite: Suite(0xc02f), is_whole: false, .. });
            prop_assert!(wants_more);
        }

        #[test]
        fn garbage_is_no_hello(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
            for bytes in [[vec![22, 3, 3], prefixed(2, &bytes)].concat(), bytes] {
                let is_hello = matches!(answer(&bytes), Answer::Hello { .. });
                prop_assert!(!is_hello && Certificate::parse(&bytes).is_none());
            }
        }
    }
}
