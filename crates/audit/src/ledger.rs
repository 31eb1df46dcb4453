//! What is kept of the records: one entry for each resource, denial and distinct call. Order makes no difference.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use tightship_call::Call;
use tightship_iam::Arn;
use tightship_source::Finding;

use crate::denial::{self, Cause};
use crate::record::{Record, raw, text};
use crate::resource::Tags;

/// Which records matter, and what is to be kept of them.
#[derive(Debug, Default)]
pub struct Scope {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// A part of the principal's ARN.
    pub principal: Option<String>,
    pub caller: Option<Arn>,
    /// Text that a record's principal, request or response must hold.
    pub cluster: Option<String>,
    pub keeps_calls: bool,
    /// Whether the calls that are kept include those that were denied.
    pub keeps_denied: bool,
}

/// A time, or a day's start, in UTC unless it says otherwise.
pub fn moment(text: &str) -> Result<Timestamp, String> {
    let civil = || text.parse::<jiff::civil::DateTime>().ok().and_then(|time| TimeZone::UTC.to_timestamp(time).ok());
    text.parse().ok().or_else(civil).ok_or_else(|| "expected a time such as 2026-03-04 or 2026-03-04T09:00:00Z".into())
}

fn time_of(record: &Record<'_>) -> io::Result<Timestamp> {
    moment(text(&record.event_time)).map_err(|_| io::Error::other("its `eventTime` is not a time"))
}

impl Scope {
    /// Whether more than its action is asked of a read that succeeded.
    pub(crate) fn looks_at_reads(&self) -> bool {
        let Scope { since, until, principal, caller, cluster, keeps_calls, keeps_denied: _ } = self;
        *keeps_calls || since.or(*until).is_some() || principal.is_some() || caller.is_some() || cluster.is_some()
    }

    fn selects(&self, record: &Record<'_>) -> io::Result<bool> {
        let principal = record.principal();
        let time = (self.since.is_some() || self.until.is_some()).then(|| time_of(record)).transpose()?;
        let texts = [principal, raw(record.request_parameters), raw(record.response_elements)];
        Ok(self.since.is_none_or(|since| time >= Some(since))
            && self.until.is_none_or(|until| time < Some(until))
            && self.principal.as_ref().is_none_or(|part| principal.contains(part))
            && self.caller.as_ref().is_none_or(|caller| principal.parse().is_ok_and(|arn| caller.same_principal(&arn)))
            && self.cluster.as_ref().is_none_or(|cluster| texts.iter().any(|text| text.contains(cluster))))
    }
}

/// What is said of one record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub time: Timestamp,
    pub id: Box<str>,
    pub action: Arc<str>,
    pub principal: Arc<str>,
    pub(crate) program: Arc<str>,
    pub(crate) file: Arc<str>,
    pub(crate) is_selected: bool,
}

impl Event {
    /// Says where to find this record. Archives are too large to be kept for quoting.
    pub fn cite(&self, finding: Finding) -> Finding {
        finding
            .note(format!("see event {} of {} in {}", self.id, self.time, self.file))
            .field("file", &*self.file)
            .field("eventID", &*self.id)
            .field("time", self.time.to_string())
            .field("principal", &*self.principal)
            .field("program", &*self.program)
    }
}

#[derive(Debug)]
pub(crate) struct Birth {
    pub(crate) event: Event,
    pub(crate) is_tagged: bool,
    /// A role's path and boundary.
    pub(crate) role: Option<Box<(String, Option<String>)>>,
}

#[derive(Debug, Default)]
pub(crate) struct History {
    /// A name may be used again after a delete.
    pub(crate) births: Vec<Birth>,
    pub(crate) taggings: Vec<(Timestamp, bool)>,
    /// Every tag that it was ever given.
    pub(crate) tags: Vec<Arc<Tags>>,
    /// How many births and tags there were when repeats were last dropped.
    settled: usize,
}

impl History {
    fn add(&mut self, other: History) {
        // Repeats go each time a list has doubled, which keeps the work in step with the records.
        self.births.extend(other.births);
        self.taggings.extend(other.taggings);
        self.tags.extend(other.tags);
        if self.births.len() + self.tags.len() > 2 * self.settled {
            self.settle();
        }
    }

    /// Sorts the births and the tags, and drops what is there twice.
    fn settle(&mut self) {
        self.births.sort_by(|a, b| a.event.cmp(&b.event));
        self.births.dedup_by_key(|birth| birth.event.time);
        self.births.shrink_to_fit();
        self.tags.sort();
        self.tags.dedup();
        self.settled = self.births.len() + self.tags.len();
    }
}

/// Records that say the same: the earliest, and a digest of each.
#[derive(Debug)]
pub(crate) struct Repeats {
    pub(crate) first: Event,
    pub(crate) all: HashSet<u64>,
}

#[derive(Debug)]
pub struct Recorded {
    pub first: Event,
    pub call: Call,
    pub is_by_a_service: bool,
}

#[derive(Debug, Default)]
pub struct Ledger {
    pub files: usize,
    /// The selected records, duplicates included.
    pub events: u64,
    /// Each file that could not be read whole, and why.
    pub damaged: Vec<(Arc<str>, String)>,
    /// Files that are JSON of some other kind.
    pub others: Vec<PathBuf>,
    /// By id, and by the account and region in which that id is unique.
    pub(crate) resources: BTreeMap<(Box<str>, Arc<str>), History>,
    /// By principal, cause and action.
    pub(crate) refusals: BTreeMap<(Arc<str>, Cause, Arc<str>), Repeats>,
    pub(crate) calls: HashMap<u64, Recorded>,
    pub(crate) actions: HashMap<u64, String>,
    names: HashSet<Arc<str>>,
    tag_sets: BTreeSet<Arc<Tags>>,
}

fn digest(value: impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

impl Ledger {
    fn name(&mut self, name: &str) -> Arc<str> {
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name: Arc<str> = name.into();
            self.names.insert(Arc::clone(&name));
            name
        })
    }

    fn event(&mut self, record: &Record<'_>, file: &Arc<str>, is_selected: bool) -> io::Result<Event> {
        Ok(Event {
            time: time_of(record)?,
            id: text(&record.event_id).into(),
            action: self.name(&record.action()),
            principal: self.name(record.principal()),
            program: self.name(record.program()),
            file: Arc::clone(file),
            is_selected,
        })
    }

    pub(crate) fn take(&mut self, record: &Record<'_>, file: &Arc<str>, scope: &Scope) -> io::Result<()> {
        let is_selected = scope.selects(record)?;
        self.events += u64::from(is_selected);
        if !record.is_call() {
            return Ok(());
        }
        // A resource's history is kept whole, since the record that names the cluster may be the tagging alone.
        if record.error_code.is_none()
            && !record.is_read()
            && matches!(record.service(), "ec2" | "elasticloadbalancing" | "iam" | "tag")
        {
            self.follow(record, file, is_selected)?;
        }
        if !is_selected {
            return Ok(());
        }
        if !record.is_by_a_service() {
            self.actions.entry(digest((record.service(), record.operation()))).or_insert_with(|| record.action());
        }
        let request = raw(record.request_parameters);
        if let Some(cause) = denial::cause_of(record) {
            let first = self.event(record, file, true)?;
            let one = if first.id.is_empty() { digest((first.time, request)) } else { digest(&first.id) };
            let key = (Arc::clone(&first.principal), cause, Arc::clone(&first.action));
            self.add_refusals(key, Repeats { first, all: [one].into_iter().collect() });
        }
        if scope.keeps_calls && (scope.keeps_denied || !record.is_denied()) {
            let request = record.has_telling_parameters().then_some(request);
            let key =
                digest((record.principal(), record.service(), record.operation(), text(&record.aws_region), request));
            let (first, is_by_a_service) = (self.event(record, file, true)?, record.is_by_a_service());
            let key = digest((key, is_by_a_service, raw(record.resources)));
            if self.calls.get(&key).is_none_or(|known| first < known.first) {
                self.calls.insert(key, Recorded { first, call: record.call(), is_by_a_service });
            }
        }
        Ok(())
    }

    fn follow(&mut self, record: &Record<'_>, file: &Arc<str>, is_selected: bool) -> io::Result<()> {
        let event = self.event(record, file, is_selected)?;
        let region = if record.service() == "iam" { "" } else { text(&record.aws_region) };
        let place = self.name(&format!("{} {region}", record.account()));
        let mut add = |id: String, tags: Tags, history: History| {
            let tags = self.tag_sets.get(&tags).cloned().unwrap_or_else(|| tags.into());
            self.tag_sets.insert(Arc::clone(&tags));
            self.resources
                .entry((id.into(), Arc::clone(&place)))
                .or_default()
                .add(History { tags: vec![tags], ..history });
        };
        for (id, tags) in record.made() {
            let role = (&*event.action == "iam:CreateRole").then(|| {
                let request = record.request();
                Box::new((request.at("Path").text().unwrap_or("/".into()), request.at("PermissionsBoundary").text()))
            });
            let birth = Birth { event: event.clone(), is_tagged: !tags.is_empty(), role };
            add(id, tags, History { births: vec![birth], ..History::default() });
        }
        // AWS adds its own `aws:` tags later whatever the creator does.
        if let Some((ids, tags)) = record.tagged().filter(|(_, tags)| tags.keys().any(|key| !key.starts_with("aws:"))) {
            for id in ids {
                add(id, tags.clone(), History { taggings: vec![(event.time, is_selected)], ..History::default() });
            }
        }
        Ok(())
    }

    fn add_refusals(&mut self, key: (Arc<str>, Cause, Arc<str>), more: Repeats) {
        match self.refusals.get_mut(&key) {
            Some(known) => {
                known.all.extend(more.all);
                if more.first < known.first {
                    known.first = more.first;
                }
            }
            None => drop(self.refusals.insert(key, more)),
        }
    }

    pub fn merge(mut self, other: Ledger) -> Ledger {
        self.files += other.files;
        self.events += other.events;
        self.damaged.extend(other.damaged);
        self.others.extend(other.others);
        self.actions.extend(other.actions);
        other.resources.into_iter().for_each(|(key, history)| self.resources.entry(key).or_default().add(history));
        other.refusals.into_iter().for_each(|(key, more)| self.add_refusals(key, more));
        for (key, recorded) in other.calls {
            if self.calls.get(&key).is_none_or(|known| recorded.first < known.first) {
                self.calls.insert(key, recorded);
            }
        }
        self
    }

    /// Puts each history in order, once all is read.
    pub(crate) fn settle(&mut self) {
        for history in self.resources.values_mut() {
            history.settle();
            history.taggings.sort();
        }
    }

    /// How many calls were denied, each counted once.
    pub fn denied(&self) -> usize {
        let denials = self.refusals.iter().filter(|((_, cause, _), _)| matches!(cause, Cause::Denied(_)));
        denials.map(|(_, repeats)| repeats.all.len()).sum()
    }

    /// The distinct calls that were kept, oldest first.
    pub fn recorded(&self) -> Vec<&Recorded> {
        let mut recorded: Vec<_> = self.calls.values().collect();
        recorded.sort_by_key(|each| &each.first);
        recorded
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.recorded().into_iter().map(|each| &each.call)
    }
}
