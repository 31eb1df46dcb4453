//! The Ignition configs that `openshift-install create ignition-configs` writes. Their text is a secret.

use tightship_call::Secret;
use tightship_source::{Document, Finding, Key, Node, Span};

#[derive(Clone, Debug)]
pub struct Ignition {
    /// `bootstrap`, `master`, `worker`, or another pool's name.
    pub role: String,
    pub span: Span,
    pub content: Secret,
    /// The host from which a pool's machines fetch the rest.
    pub server: Option<String>,
}

impl Ignition {
    pub fn is_one(document: &Document) -> bool {
        document.kind().is_empty() && document.root.get("ignition").is_some_and(|part| !part.entries().is_empty())
    }

    /// The installer's name for the file says whose it is, and failing that, its content does.
    pub fn read(document: &Document, file: &str, text: &str) -> Result<Ignition, Finding> {
        let span = document.root.entry("ignition").map_or(document.root.span, |entry| entry.key_span);
        if text.parse::<serde_json::Value>().is_err() {
            return Err(Finding::input("an Ignition config must be one JSON document", span));
        }
        let path = ["ignition".into(), "config".into(), "merge".into(), Key::Index(0), "source".into()];
        let source = document
            .root
            .at(&path)
            .and_then(Node::text)
            .and_then(|url| url.strip_prefix("https://")?.split_once(":22623/config/"));
        let stem = file.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".ign");
        let named = ["bootstrap", "master", "worker"].into_iter().find(|role| stem == *role);
        let role = named
            .or(source.map(|(_, pool)| pool).filter(|pool| crate::is_spelt_with(pool, "-", 63)))
            .or(document.root.get("storage").map(|_| "bootstrap"));
        let role = role.ok_or_else(|| {
            Finding::input("nothing says which machines this Ignition config is for", span)
                .help("name it `bootstrap.ign`, `master.ign` or `worker.ign`")
        })?;
        let content = Secret::new(format!("{role}.ign"), text);
        Ok(Ignition { role: role.to_owned(), span, content, server: source.map(|(host, _)| host.to_owned()) })
    }
}
