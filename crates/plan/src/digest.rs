//! Digests that become part of names.

use tightship_iam::text::{ID, has_holes};

/// The first ten hex digits of a digest of `parts`; a hole if one of them is unknown.
pub(crate) fn short_hash<D: sha2::Digest>(parts: &[&str]) -> String {
    let text = parts.concat();
    if has_holes(&text) { ID.to_string() } else { hex::encode(D::digest(text)).chars().take(10).collect() }
}
