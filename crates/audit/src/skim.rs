//! A short way through a file as S3 delivers it.
//!
//! Nearly all records are reads that succeeded, of which an unfiltered audit needs only the action. Those are found by
//! searching, and not parsed; gzip's checksum vouches for their bytes. Any doubt about a record has it parsed, and any
//! doubt about the file sends it the long way.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::record::Record;

static FINDERS: LazyLock<[Finder<'static>; 5]> = LazyLock::new(|| {
    [r#",{"eventVersion":"#, r#""eventSource":""#, "eventName", "errorCode", "invokedBy"].map(Finder::new)
});

pub(crate) fn records(text: &str) -> Option<Vec<Record<'_>>> {
    let [separator, ..] = &*FINDERS;
    let list = text.strip_prefix(r#"{"Records":["#)?.trim_end().strip_suffix("]}")?;
    let (mut records, mut start) = (Vec::new(), 0);
    for end in separator.find_iter(list.as_bytes()).chain([list.len()]) {
        let one = list.get(start..end)?;
        records.push(plain_read(one).or_else(|| serde_json::from_str(one).ok())?);
        start = end + 1;
    }
    Some(records)
}

fn plain_read(text: &str) -> Option<Record<'_>> {
    let [_, source, name, error, invoker] = &*FINDERS;
    let (before, rest) = text.split_at_checked(source.find(text.as_bytes())?)?;
    let (service, rest) = rest.get(source.needle().len()..)?.split_once('"')?;
    let (operation, after) = rest.strip_prefix(r#","eventName":""#)?.split_once('"')?;
    let record = Record::named(service, operation);
    let is_alone = [before, after].iter().all(|part| name.find(part.as_bytes()).is_none());
    let is_plain = error.find(text.as_bytes()).is_none() && invoker.find(before.as_bytes()).is_none();
    (record.is_read() && is_alone && is_plain && text.ends_with('}')).then_some(record)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(name: &str, more: &str) -> String {
        format!(r#"{{"eventVersion":"1","eventSource":"ec2.amazonaws.com","eventName":"{name}","eventID":"x"{more}}}"#)
    }

    #[test]
    fn only_reads_that_succeeded_go_unparsed() {
        let all = [
            record("DescribeVpcs", ""),
            record("DescribeVpcs", r#","errorCode":"AccessDenied""#),
            record("CreateVpc", ""),
        ];
        let text = format!(r#"{{"Records":[{}]}}"#, all.join(","));
        let parsed = records(&text).map(|all| all.iter().map(|each| each.event_id.is_some()).collect::<Vec<_>>());
        assert_eq!(parsed, Some(vec![false, true, true]));
    }

    #[test]
    fn a_record_in_another_order_is_not_hidden_behind_a_read() {
        let text = format!(r#"{{"Records":[{},{{"eventName":"CreateVpc"}}]}}"#, record("DescribeVpcs", ""));
        assert!(records(&text).is_none());
    }
}
