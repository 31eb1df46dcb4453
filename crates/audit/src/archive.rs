//! From files in any of CloudTrail's forms to records, on every core.

use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use rayon::prelude::*;

use crate::record::{Record, text};
use crate::{Ledger, Scope, skim};

/// The most that one document, or one of JSON Lines, may hold once inflated.
const LIMIT: u64 = 256 << 20;
/// How many times its size a file may inflate to, past `LIMIT`. CloudTrail's own inflate 10 to 30 times.
const RATIO: u64 = 200;
/// Objects in the lists of one document. A record that is read takes a hundred times the bytes of `{},`.
const ITEMS: usize = 1_000_000;

/// One file of a trail.
#[derive(Debug)]
pub enum Archive {
    /// `-` is standard input.
    File(PathBuf),
    Fetched {
        name: String,
        bytes: Vec<u8>,
    },
}

/// Reads the archives into one ledger, and calls `done` after each.
pub fn scan(archives: &[Archive], scope: &Scope, done: impl Fn() + Sync) -> Ledger {
    let read = |(mut ledger, mut buffer): (Ledger, Vec<u8>), archive: &Archive| {
        let name: Arc<str> = match archive {
            Archive::File(path) => path.display().to_string().into(),
            Archive::Fetched { name, .. } => name.as_str().into(),
        };
        let outcome = open(archive).and_then(|input| {
            read_all(
                input,
                room(archive),
                &mut buffer,
                name.ends_with(".gz") && !scope.looks_at_reads(),
                &mut |record| ledger.take(record, &name, scope),
            )
        });
        match (outcome, archive) {
            (Ok(true), _) => ledger.files += 1,
            (Ok(false), Archive::File(path)) => ledger.others.push(path.clone()),
            (Ok(false), Archive::Fetched { .. }) => ledger.damaged.push((name, "it holds no CloudTrail record".into())),
            (Err(error), _) => ledger.damaged.push((name, error.to_string())),
        }
        done();
        (ledger, buffer)
    };
    let parts = archives.par_iter().fold(Default::default, read).map(|(ledger, _)| ledger);
    let mut ledger = parts.reduce(Ledger::default, Ledger::merge);
    ledger.settle();
    ledger
}

/// The most bytes that an archive may inflate to. A pipe has no size to go by.
fn room(archive: &Archive) -> u64 {
    let size = match archive {
        Archive::File(path) => {
            path.metadata().ok().filter(std::fs::Metadata::is_file).map_or(u64::MAX, |file| file.len())
        }
        Archive::Fetched { bytes, .. } => bytes.len() as u64,
    };
    size.saturating_mul(RATIO).max(LIMIT + 1)
}

fn open(archive: &Archive) -> io::Result<impl BufRead + '_> {
    let mut input: Box<dyn BufRead> = match archive {
        Archive::File(path) if path.as_os_str() == "-" => Box::new(io::stdin().lock()),
        Archive::File(path) => Box::new(BufReader::with_capacity(1 << 16, std::fs::File::open(path)?)),
        Archive::Fetched { bytes, .. } => Box::new(bytes.as_slice()),
    };
    if input.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        input = Box::new(BufReader::new(MultiGzDecoder::new(input)));
    }
    let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(input);
    Ok(BufReader::with_capacity(1 << 18, decoded))
}

fn within_limit(bytes: &[u8]) -> io::Result<()> {
    let too_large = || io::Error::other(format!("a document is larger than the limit of {} MiB", LIMIT >> 20));
    let is_item = |at: &usize| matches!(bytes.get(..*at).map(<[u8]>::trim_ascii_end), Some([.., b'[' | b',']));
    if bytes.len() as u64 > LIMIT {
        Err(too_large())
    } else if bytes.len() > 3 * ITEMS && memchr::memchr_iter(b'{', bytes).filter(is_item).nth(ITEMS).is_some() {
        Err(io::Error::other(format!("a document lists more than the limit of {ITEMS} objects")))
    } else {
        Ok(())
    }
}

type Sink<'s> = dyn FnMut(&Record<'_>) -> io::Result<()> + 's;

/// Whether the input is a trail at all. After a damaged line the others are still read.
fn read_all(
    mut input: impl BufRead,
    mut room: u64,
    buffer: &mut Vec<u8>,
    may_skim: bool,
    sink: &mut Sink<'_>,
) -> io::Result<bool> {
    let (mut is_trail, mut is_empty, mut damage, mut junk) = (false, true, None, 0);
    for line in 1_u64.. {
        buffer.clear();
        if input.by_ref().take(LIMIT + 1).read_until(b'\n', buffer)? == 0 {
            break;
        }
        within_limit(buffer)?;
        // Blank lines are the cheapest to inflate and the slowest to read, so each line counts as a short record.
        let too_large = || io::Error::other(format!("it inflates to more than the limit of {RATIO} times its size"));
        room = room.checked_sub(buffer.len().max(100) as u64).ok_or_else(too_large)?;
        junk += buffer.len().max(100) as u64;
        if junk > LIMIT + 100 {
            return Err(io::Error::other(format!("it has no record in more than the limit of {} MiB", LIMIT >> 20)));
        }
        if buffer.trim_ascii().is_empty() {
            continue;
        }
        let skimmed = may_skim.then(|| skim::records(str::from_utf8(buffer).ok()?)).flatten();
        let mut outcome = match skimmed {
            Some(records) => unwrap_all(&records, sink).map(|()| true),
            None => read_text(buffer, sink),
        };
        // A first line that is no whole document begins one that is laid out over many.
        if is_empty && outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::UnexpectedEof) {
            input.by_ref().take(LIMIT + 1).read_to_end(buffer)?;
            within_limit(buffer)?;
            outcome = read_text(buffer, sink);
        }
        match outcome {
            Ok(true) => (is_trail, junk) = (true, 0),
            Ok(false) => {}
            Err(error) if is_empty => damage = Some(error),
            Err(error) => drop(damage.get_or_insert_with(|| io::Error::other(format!("line {line}: {error}")))),
        }
        is_empty = false;
    }
    damage.or_else(|| is_empty.then(|| io::Error::other("it is empty"))).map_or(Ok(is_trail), Err)
}

fn read_text(bytes: &[u8], sink: &mut Sink<'_>) -> io::Result<bool> {
    let text = str::from_utf8(bytes).map_err(io::Error::other)?;
    // serde's own message would quote a value.
    let fault = |error: serde_json::Error| {
        let place = format!("at line {}, column {}", error.line(), error.column());
        match error.is_eof() {
            true => io::Error::new(io::ErrorKind::UnexpectedEof, format!("it ends too early, {place}")),
            false => io::Error::other(format!("it is not CloudTrail's JSON {place}")),
        }
    };
    // What `--query` and `jq` leave of `lookup-events` is records that are each a JSON string.
    let opened = text.trim_start().strip_prefix('[').map(str::trim_start);
    if opened.unwrap_or(text.trim_start()).starts_with('"') {
        let texts: Result<Vec<String>, _> = match opened {
            Some(_) => serde_json::from_str(text),
            None => serde_json::Deserializer::from_str(text).into_iter().collect(),
        };
        let texts = texts.map_err(fault)?;
        let records: Result<Vec<_>, _> = texts.iter().map(|text| serde_json::from_str(text)).collect();
        return unwrap_all(&records.map_err(fault)?, sink).map(|()| true);
    }
    if opened.is_some() {
        return unwrap_all(&serde_json::from_str::<Vec<_>>(text).map_err(fault)?, sink).map(|()| true);
    }
    let mut is_trail = false;
    for document in serde_json::Deserializer::from_str(text).into_iter() {
        is_trail |= unwrap(&document.map_err(fault)?, sink)?;
    }
    Ok(is_trail)
}

fn unwrap(record: &Record<'_>, sink: &mut Sink<'_>) -> io::Result<bool> {
    match record {
        Record { records: Some(records), .. } => unwrap_all(records, sink).map(|()| true),
        Record { inner: Some(_), .. } => {
            let inner = text(&record.inner).as_bytes();
            within_limit(inner).and_then(|()| read_text(inner, sink))
        }
        Record { event_name: Some(_), .. } => sink(record).map(|()| true),
        // An Insights event sums up records and is none itself.
        _ => Ok(record.digest_start_time.is_some() || record.insight_details.is_some()),
    }
}

fn unwrap_all(records: &[Record<'_>], sink: &mut Sink<'_>) -> io::Result<()> {
    let mut damage = Ok(());
    for (number, record) in (1_u64..).zip(records) {
        let known = |is_record: bool| is_record.then_some(()).ok_or_else(|| io::Error::other("it has no `eventName`"));
        let outcome = unwrap(record, sink).and_then(known);
        damage = damage.and(outcome.map_err(|error| io::Error::other(format!("record {number}: {error}"))));
    }
    damage
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TRAIL: &str = r#"{"Records":[{"eventName":"CreateVpc","eventSource":"ec2.amazonaws.com","eventTime":"2025-01-01T00:00:00Z","responseElements":{"vpc":{"vpcId":"vpc-1"}}}]}"#;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_file_that_is_cut_short_is_damaged(length in 0..TRAIL.len()) {
            let bytes = TRAIL.bytes().take(length).collect();
            let ledger = scan(&[Archive::Fetched { name: "x".into(), bytes }], &Scope::default(), || {});
            prop_assert_eq!((ledger.damaged.len(), ledger.events), (1, 0));
        }

        #[test]
        fn a_file_is_read_or_named_whatever_byte_is_changed(place in 0..TRAIL.len(), byte: u8) {
            let bytes = TRAIL.bytes().enumerate().map(|(at, old)| if at == place { byte } else { old }).collect();
            let ledger = scan(&[Archive::Fetched { name: "x".into(), bytes }], &Scope::default(), || {});
            prop_assert!(ledger.events == 1 || ledger.damaged.len() == 1);
        }
    }
}
