//! Plain Kubernetes: the kubelet's configuration, static pods, and etcd's two kinds of file.

use tightship_source::{Document, Field, FileId, Problems, Span};

use super::names::{ETCD_MIN, ETCD_SUITES, sounds_like_tls, split, strays};
use super::pod;
use crate::component::{Written, ignored};
use crate::{Component, KeyType, Program};

fn text(field: Field<'_>) -> Written<String> {
    field.set_text().map_or(Written::Unset, |text| Written::At(text.to_owned(), field.span()))
}

/// A setting that must be a list. Anything else keeps the program from starting, as a suite that it does not know does.
fn list(field: Field<'_>) -> Written<Vec<String>> {
    let names = |node: &tightship_source::Node| {
        node.text().map_or_else(|| field.texts(), |text| vec![format!("{text} (a string, not a list)")])
    };
    field.node().map_or(Written::Unset, |node| Written::At(names(node), field.span()))
}

fn is_etcd_config(document: &Document) -> bool {
    let keys = ["listen-client-urls", "client-transport-security", "cipher-suites", "initial-cluster", "data-dir"];
    document.kind().is_empty() && keys.iter().any(|key| document.root.get(key).is_some())
}

fn containers(root: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    root.path("spec.containers").items()
}

pub(super) fn recognises(document: &Document) -> bool {
    let problems = Problems::default();
    let is_pod = document.kind() == "Pod" && containers(document.field(&problems)).any(pod::is_ours);
    is_pod || document.kind() == "KubeletConfiguration" || is_etcd_config(document)
}

pub(super) fn read(document: &Document, problems: &Problems) -> Vec<Component> {
    let root = document.field(problems);
    let from_file = |name: &str, program, [min, suites]: [&'static str; 2]| {
        let mut component = Component::new(name, program, root.span());
        strays(root, "", &[min, suites], &mut component.findings);
        component.with_min(text(root.at(min))).with_suites(suites, list(root.at(suites)))
    };
    match document.kind() {
        "Pod" => containers(root).flat_map(pod::components).collect(),
        "KubeletConfiguration" => {
            // It asks for an ECDSA certificate. One that signs its own has RSA, until someone turns that on.
            let certain = root.at("serverTLSBootstrap").flag() == Some(true);
            let kubelet = from_file("the kubelet", Program::Kubernetes, ["tlsMinVersion", "tlsCipherSuites"]);
            let lacks_rsa = !certain && kubelet.suites.iter().flatten().all(|suite| suite.key() == KeyType::Ecdsa);
            vec![kubelet.serving(if lacks_rsa { KeyType::Rsa } else { KeyType::Ecdsa }, certain)]
        }
        _ if is_etcd_config(document) => {
            vec![from_file("etcd", Program::Etcd, ["tls-min-version", "cipher-suites"]).serving(KeyType::Rsa, false)]
        }
        _ => Vec::new(),
    }
}

/// etcd under an `etcd.conf`; nothing if the text is not one.
pub(super) fn etcd_environment(file: FileId, text: &str) -> Option<Component> {
    let mut offset = 0;
    let lines = text.split_inclusive('\n').map(|line| {
        offset += line.len();
        (line.trim_end(), Span::new(file, offset - line.len()..offset - line.len() + line.trim_end().len()))
    });
    let settings: Vec<_> = lines
        .filter(|(line, _)| line.starts_with("ETCD_"))
        .filter_map(|(line, span)| Some((line.split_once('=')?, span)))
        .collect();
    let (_, first) = settings.first().filter(|_| !text.contains(":vars]"))?;
    let get = |name: &str| {
        settings
            .iter()
            .rfind(|((key, _), _)| *key == name)
            .map_or(Written::Unset, |((_, value), span)| Written::At(value.trim_matches(['"', '\'']).to_owned(), *span))
    };
    let mut component = Component::new("etcd", Program::Etcd, *first);
    let strays = settings.iter().filter(|((key, _), _)| sounds_like_tls(key) && ![ETCD_SUITES, ETCD_MIN].contains(key));
    component.findings.extend(strays.map(|((key, _), span)| ignored(key, "etcd has no such variable", *span)));
    Some(
        component
            .with_min(get(ETCD_MIN))
            .with_suites(ETCD_SUITES, get(ETCD_SUITES).map(|text| split(&text)))
            .serving(KeyType::Rsa, false),
    )
}
