//! What a report covers, and what it leaves out.

/// One thing that was judged, or was not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Coverage {
    /// A document as `KIND/NAME`, a file, or a flag.
    pub subject: String,
    pub what: String,
    /// There if it was not judged.
    pub omission: Option<Omission>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Omission {
    pub why: String,
    /// What to give or do so that it is judged.
    pub give: String,
}

impl Coverage {
    pub fn of(subject: impl Into<String>, what: impl Into<String>) -> Coverage {
        Coverage { subject: subject.into(), what: what.into(), omission: None }
    }

    pub fn omitted(self, why: impl Into<String>, give: impl Into<String>) -> Coverage {
        Coverage { omission: Some(Omission { why: why.into(), give: give.into() }), ..self }
    }

    pub fn omitted_unless(self, is_judged: bool, why: &str, give: &str) -> Coverage {
        if is_judged { self } else { self.omitted(why, give) }
    }
}
