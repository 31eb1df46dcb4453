//! One server, what it makes of its settings, and whether it starts with them.

use tightship_source::{Finding, Rule, Severity, Span, listed};

use crate::suite::GO;
use crate::{KeyType, Policy, Suite, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    /// An OpenShift 3 master or node.
    Origin,
    /// kube-apiserver or the kubelet.
    Kubernetes,
    Etcd,
    /// An OpenShift 4 router, which is not written in Go.
    Router,
}

/// A setting as it was written.
#[derive(Clone, Debug, Default)]
pub(crate) enum Written<T> {
    #[default]
    Unset,
    /// It is Jinja, in a vault, or filled in when a container starts.
    Unknown,
    At(T, Span),
}

#[derive(Clone, Debug)]
pub struct Component {
    pub name: String,
    pub(crate) program: Program,
    /// What it will really use; nothing where that is unknown, or it will not start.
    pub min: Option<Version>,
    pub suites: Option<Vec<Suite>>,
    /// Whether anything sets its TLS.
    pub is_set: bool,
    pub span: Span,
    pub(crate) findings: Vec<Finding>,
    /// Whether its release is too old for the Modern profile.
    pub(crate) lacks_modern: bool,
}

pub(crate) const WITHOUT_MODERN: &str =
    "use 4.19 or later; until then, ask for `profile: Intermediate` or `minVersion: VersionTLS12` in Settings";

pub(crate) fn ignored(setting: &str, why: impl AsRef<str>, span: Span) -> Finding {
    Finding::new(Rule::TlsSettingIgnored, format!("`{setting}` has no effect: {}", why.as_ref()), span)
        .field("setting", setting)
}

impl Component {
    /// A component with its program's defaults.
    pub(crate) fn new(name: impl Into<String>, program: Program, span: Span) -> Component {
        let defaults = GO.into_iter().enumerate().filter(|(rank, id)| match program {
            Program::Origin => *rank < 16,
            Program::Etcd => *rank < 19 && ![0xc023, 0xc027, 0x003c].contains(id),
            Program::Kubernetes | Program::Router => *rank < 10,
        });
        let suites = Some(defaults.map(|(_, id)| Suite(id)).collect());
        Component {
            name: name.into(),
            program,
            min: Some(Version::Tls12),
            suites,
            is_set: false,
            span,
            findings: Vec::new(),
            lacks_modern: false,
        }
    }

    pub(crate) fn fail(&mut self, why: String, help: impl Into<String>, span: Span) {
        self.findings
            .push(Finding::new(Rule::TlsWillNotStart, format!("{} will not start: {why}", self.name), span).help(help));
    }

    pub(crate) fn unknown(&self, why: &str, span: Span) -> Finding {
        Finding::new(Rule::TlsUnknown, format!("what {} will use is not known, as {why}", self.name), span)
            .severity(Severity::Warning)
            .help("`tls probe --against` checks the running server")
    }

    pub(crate) fn with_min(mut self, written: Written<String>) -> Component {
        self.is_set |= !matches!(written, Written::Unset);
        match written {
            Written::Unset => {}
            Written::Unknown => self.min = None,
            Written::At(text, span) => {
                let (spelt, known) = match self.program {
                    Program::Etcd => {
                        (text.strip_prefix("TLS1.").map(|minor| format!("VersionTLS1{minor}")), "`TLS1.2` or `TLS1.3`")
                    }
                    Program::Origin => (
                        Some(text.clone()).filter(|text| text != "VersionTLS13"),
                        "`VersionTLS10`, `VersionTLS11` or `VersionTLS12`",
                    ),
                    _ => (Some(text.clone()), "`VersionTLS10` to `VersionTLS13`"),
                };
                self.min = spelt
                    .as_deref()
                    .and_then(Version::from_go)
                    .filter(|min| self.program != Program::Etcd || *min >= Version::Tls12);
                self.span = span;
                if self.min.is_none() {
                    self.fail(format!("it does not know the version `{text}`"), format!("it takes {known}"), span);
                }
            }
        }
        self
    }

    /// Takes the list of the setting `key`, in Go's names. It follows `with_min`.
    pub(crate) fn with_suites(mut self, key: &str, written: Written<Vec<String>>) -> Component {
        let (names, span) = match written {
            Written::At(names, span) if !names.is_empty() => (names, span),
            Written::Unknown => return Component { suites: None, is_set: true, ..self },
            _ => return self,
        };
        (self.is_set, self.span) = (true, span);
        let strict = self.program != Program::Kubernetes;
        let known = |name: &String| {
            Suite::from_iana(name).filter(|suite| {
                if strict {
                    suite.is_in_go() && suite.short_name() == *name
                } else {
                    suite.is_in_go() || suite.is_tls13()
                }
            })
        };
        self.suites = names
            .iter()
            .map(known)
            .collect::<Option<Vec<_>>>()
            .map(|suites| suites.into_iter().filter(|suite| !suite.is_tls13()).collect());
        if let Some(name) = names.iter().find(|name| known(name).is_none()) {
            let meant = Suite::from_iana(name.trim())
                .or_else(|| Suite::from_openssl(name.trim()))
                .filter(|suite| suite.is_in_go());
            let help = meant.map_or("remove it, or correct its name".into(), |suite| {
                format!("write `{}`, with no space around it", suite.short_name())
            });
            self.fail(format!("it does not know the suite `{name}`"), help, span);
        } else if self.min == Some(Version::Tls13) && self.program == Program::Etcd {
            self.fail("it refuses a list of suites under a minimum of TLS 1.3".into(), "remove the list", span);
        } else if self.min == Some(Version::Tls13) {
            self.findings.push(
                ignored(key, "the suites of TLS 1.3 cannot be chosen", span)
                    .help("remove the list, or lower the minimum"),
            );
        }
        self
    }

    /// Finishes the component, whose certificate has a `key` of this type; if that is not `certain`, most likely has.
    pub(crate) fn serving(mut self, key: KeyType, certain: bool) -> Component {
        if self.min == Some(Version::Tls13) {
            self.suites = Some(Vec::new());
        }
        let Some(suites) = self.suites.clone().filter(|_| self.min != Some(Version::Tls13)) else { return self };
        let span = self.span;
        if self.program != Program::Router
            && ![KeyType::Rsa, KeyType::Ecdsa].iter().any(|key| suites.contains(&key.required_suite()))
        {
            self.fail(
                "HTTP/2 requires an ECDHE suite with AES-128-GCM, and there is none".into(),
                format!("add `{}`", key.required_suite()),
                span,
            );
        } else if !suites.iter().any(|suite| suite.key() == key) {
            let message = format!(
                "{} can use none of these suites with {} {} certificate",
                self.name,
                if certain { "its" } else { "an" },
                key.name()
            );
            let finding = Finding::new(Rule::TlsKeyMismatch, message, span)
                .note("it starts, but refuses every client below TLS 1.3");
            self.findings.push(
                finding
                    .severity(if certain { Severity::Error } else { Severity::Warning })
                    .help(format!("add `{}`", key.required_suite())),
            );
        }
        let late = suites.iter().skip_while(|suite| suite.suits_http2()).find(|suite| suite.suits_http2());
        if let Some(late) = late.filter(|_| self.program == Program::Etcd) {
            self.fail(
                format!("`{late}` comes after a suite that HTTP/2 forbids"),
                "put the ECDHE suites with GCM or ChaCha20 first",
                span,
            );
        }
        self
    }

    /// How it falls short of the policy, if it does.
    pub(crate) fn against(&self, policy: &Policy) -> Option<Finding> {
        let too_low = self.min.filter(|min| *min < policy.min);
        // Under an unknown minimum, the suites may not be used at all.
        let suites = self.min.and(self.suites.as_ref());
        if suites.is_none() && too_low.is_none() {
            let why = "it is in Jinja, a vault, a variable or another file";
            return self.findings.is_empty().then(|| self.unknown(why, self.span));
        }
        let outside: Vec<_> = suites.into_iter().flatten().filter(|suite| !policy.allows(**suite)).collect();
        let mut faults = Vec::from_iter(
            too_low.map(|min| format!("it accepts {}, and the policy's minimum is {}", min.name(), policy.min.name())),
        );
        faults.extend((!outside.is_empty()).then(|| format!("it accepts {}", listed(outside))));
        let (rule, what) =
            if self.is_set { (Rule::TlsOutsidePolicy, "goes outside") } else { (Rule::TlsLeftOut, "is left out of") };
        let mut finding =
            Finding::new(rule, format!("{} {what} the TLS policy", self.name), self.span).severity(Severity::Error);
        finding.notes = faults;
        let is_in_vain = self.lacks_modern && policy.profile == Some("Modern");
        (!finding.notes.is_empty()).then(|| {
            finding
                .related(policy.span, "the policy")
                .help(if is_in_vain { WITHOUT_MODERN } else { "`tightship tls render` writes its settings" })
                .field("component", self.name.as_str())
        })
    }
}

impl<T> Written<T> {
    pub(crate) fn map<U>(self, change: impl FnOnce(T) -> U) -> Written<U> {
        match self {
            Written::Unset => Written::Unset,
            Written::Unknown => Written::Unknown,
            Written::At(value, span) => Written::At(change(value), span),
        }
    }

    /// This, or `other` if this is unset.
    pub(crate) fn or(self, other: Written<T>) -> Written<T> {
        if matches!(self, Written::Unset) { other } else { self }
    }
}
