//! What one endpoint accepts, and how that compares with a policy.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use tightship_source::{Finding, Rule, Severity, Span, listed};

use crate::handshake::{self, Answer, Certificate};
use crate::{Policy, Suite, Version};

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub address: String,
    pub accepted: BTreeMap<Version, Vec<Suite>>,
    /// For each version whose suites could not all be listed, why.
    pub unknown: BTreeMap<Version, String>,
    pub certificates: Vec<Certificate>,
    /// The old versions under which the server will sign nothing.
    unsigned: BTreeSet<Version>,
    /// Whether a client that offers everything under TLS 1.2 gets kube-apiserver's internal certificate.
    serves_loopback: bool,
}

const LOOPBACK: &str = "apiserver-loopback-client";

impl Survey {
    pub fn of(address: &str) -> Survey {
        Survey { address: address.to_owned(), ..Survey::default() }
    }

    pub fn add_certificate(&mut self, der: &[u8]) {
        let new = Certificate::parse(der).filter(|new| !self.certificates.contains(new));
        self.certificates.extend(new);
    }

    /// The suites still to be offered under `version`.
    pub fn remaining(&self, version: Version) -> Vec<Suite> {
        handshake::offer(version)
            .into_iter()
            .filter(|suite| !self.unsigned.contains(&version) || suite.needs_no_signature())
            .filter(|suite| !self.accepted.get(&version).is_some_and(|seen| seen.contains(suite)))
            .collect()
    }

    /// Takes the answer to an offer of the remaining suites, and says whether to make another.
    pub fn record(&mut self, version: Version, answer: Result<Answer, String>) -> bool {
        let why = match answer {
            Ok(Answer::Hello { version: chosen, .. }) if chosen != version.wire() => return false,
            Ok(Answer::Hello { suite, certificate, .. }) if self.remaining(version).contains(&suite) => {
                // It falls back on that certificate for any offer that its real one cannot meet, so only the full one tells.
                let is_loopback =
                    |der| Certificate::parse(der).is_some_and(|it| it.names.iter().any(|name| name == LOOPBACK));
                let is_full_offer = version == Version::Tls12 && !self.accepted.contains_key(&version);
                self.serves_loopback |= is_full_offer && certificate.as_deref().is_some_and(is_loopback);
                self.accepted.entry(version).or_default().push(suite);
                certificate.iter().for_each(|der| self.add_certificate(der));
                return !self.remaining(version).is_empty();
            }
            // No shared suite, a version that is refused, and nothing strong enough.
            Ok(Answer::Alert(40 | 70 | 71)) => return false,
            // OpenSSL 3 finds the old versions' signatures too weak, and says so with `internal_error`.
            Ok(Answer::Alert(80))
                if version < Version::Tls12 && self.accepted.keys().any(|newer| *newer >= Version::Tls12) =>
            {
                return self.unsigned.insert(version);
            }
            Ok(Answer::Hello { suite, .. }) => format!("it chose {suite}, which was not offered"),
            Ok(Answer::Alert(code)) => format!("it sent alert {code}"),
            Ok(Answer::NotTls) => "its answer is not TLS".into(),
            Ok(Answer::Incomplete) => "it closed the connection without an answer".into(),
            Err(why) => why,
        };
        self.unknown.insert(version, why);
        false
    }

    pub fn to_json(&self) -> Json {
        let names = |suites: &Vec<Suite>| suites.iter().map(Suite::to_string).collect::<Json>();
        let certificate = |each: &Certificate| json!({"keyType": each.key.map(|key| key.name()), "names": each.names});
        json!({
            "address": self.address,
            "versions": self.accepted.iter().map(|(version, suites)| (version.name(), names(suites))).collect::<Json>(),
            "unknown": self.unknown.iter().map(|(version, why)| (version.name(), why.as_str())).collect::<Json>(),
            "certificates": self.certificates.iter().map(certificate).collect::<Json>(),
        })
    }

    pub fn findings(&self, policy: Option<&Policy>) -> Vec<Finding> {
        let address = &self.address;
        let mut findings = Vec::new();
        if !self.unknown.is_empty() {
            let mut finding =
                Finding::new(Rule::TlsUnknown, format!("not all that `{address}` accepts is known"), Span::NOWHERE);
            finding.notes = self.unknown.iter().map(|(version, why)| format!("{}: {why}", version.name())).collect();
            findings.push(finding.severity(if policy.is_some() || self.accepted.is_empty() {
                Severity::Error
            } else {
                Severity::Warning
            }));
        }
        if self.accepted.is_empty() && self.unknown.is_empty() {
            let finding =
                Finding::new(Rule::TlsKeyMismatch, format!("no handshake works with `{address}`"), Span::NOWHERE);
            findings.push(
                finding.help("its certificate may fit none of its suites, or it may want another `--server-name`"),
            );
        }
        if self.serves_loopback {
            let finding = Finding::new(
                Rule::TlsKeyMismatch,
                format!("`{address}` serves its internal loopback certificate"),
                Span::NOWHERE,
            );
            findings
                .push(finding.help("its real certificate can use none of its suites; add those of the other key type"));
        }
        findings.extend(policy.into_iter().flat_map(|policy| self.against(policy)));
        findings.into_iter().map(|finding| finding.field("address", address.as_str())).collect()
    }

    fn against(&self, policy: &Policy) -> Vec<Finding> {
        let fault =
            |what: String| Finding::new(Rule::TlsOutsidePolicy, format!("`{}` {what}", self.address), policy.span);
        let judge = |version: Version| match self.accepted.get(&version) {
            Some(_) if version < policy.min => {
                Some(fault(format!("accepts {}, below the policy's minimum", version.name())))
            }
            Some(suites) => {
                let outside: Vec<_> = suites.iter().filter(|suite| !policy.allows(**suite)).collect();
                (!outside.is_empty()).then(|| {
                    fault(format!("accepts suites outside the policy under {}", version.name())).note(listed(outside))
                })
            }
            None if version < policy.min || self.unknown.contains_key(&version) => None,
            // Some servers have nothing below 1.2, and older ones no 1.3, whatever they are told.
            None if version != policy.min.max(Version::Tls12) => {
                Some(fault(format!("does not offer {}", version.name())).severity(Severity::Warning))
            }
            None => Some(
                fault(format!("refuses {}, which should work", version.name()))
                    .help("its certificate's key may fit none of its suites"),
            ),
        };
        Version::ALL.into_iter().filter_map(judge).collect()
    }
}
