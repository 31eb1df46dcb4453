//! Which files and objects hold a trail, by their names.

pub(crate) fn is_digest(name: &str) -> bool {
    name.contains("_CloudTrail-Digest_") || name.contains("/CloudTrail-Digest/")
}

pub(crate) fn is_named_as_trail(name: &str) -> bool {
    [".json", ".gz", ".jsonl", ".ndjson"].iter().any(|end| name.to_lowercase().ends_with(end))
}
