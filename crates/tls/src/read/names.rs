//! The names that TLS settings go by, rightly or not.

use tightship_source::{Field, Finding};

use super::ignored;

pub(super) const ETCD_MIN: &str = "ETCD_TLS_MIN_VERSION";

pub(super) const ETCD_SUITES: &str = "ETCD_CIPHER_SUITES";

pub(super) fn split(text: &str) -> Vec<String> {
    text.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// Whether a name is meant for a minimum version or a list of suites, however it is spelt.
pub(crate) fn sounds_like_tls(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    ["cipher", "mintls", "tlsmin", "tlsversion", "tlssecurityprofile", "tlsprofile"]
        .iter()
        .any(|word| letters.contains(word))
}

/// A finding for each key under `field` that sounds like a TLS setting but is at none of the `real` dotted paths.
pub(super) fn strays(field: Field<'_>, path: &str, real: &[&str], findings: &mut Vec<Finding>) {
    for child in field.node().filter(|node| !node.entries().is_empty()).into_iter().flat_map(|_| field.entries()) {
        let here = format!("{path}{}", child.name());
        if real.contains(&here.as_str()) || ["metadata", "status"].contains(&here.as_str()) {
            continue;
        }
        if sounds_like_tls(child.name()) {
            let finding = ignored(child.name(), "nothing reads a key of this name here", child.span());
            findings.push(finding.help(format!("what is read is {}", tightship_source::listed(real))));
        } else {
            strays(child, &format!("{here}."), real, findings);
        }
    }
}
