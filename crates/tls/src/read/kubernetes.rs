//! Plain Kubernetes: the kubelet's configuration, static pods, and etcd's two kinds of file.

use tightship_source::{Document, Field, FileId, Problems, Span};

use super::{sounds_like_tls, strays};
use crate::component::{Written, ignored};
use crate::{Component, KeyType, Program};

const ETCD_VARIABLE: &str = "ETCD_CIPHER_SUITES";

fn split(text: &str) -> Vec<String> {
    text.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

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

/// The program that a container runs, if it is one of ours, and the words of its command.
fn command(container: Field<'_>) -> Option<(&'static str, Vec<(&str, Span)>)> {
    let items = container
        .at("command")
        .one_or_many()
        .chain(container.at("args").one_or_many())
        .filter_map(|item| Some((item.node()?.text()?, item.span())));
    // A script holds the whole command in one item.
    let words: Vec<_> = items
        .flat_map(|(text, span)| {
            if text.starts_with("--") {
                vec![(text, span)]
            } else {
                text.split_whitespace().map(|word| (word, span)).collect()
            }
        })
        .collect();
    let is_run = |program: &&str| {
        words.iter().any(|(word, _)| !word.starts_with('-') && word.rsplit('/').next() == Some(program))
    };
    let programs = ["kube-apiserver", "etcd", "kube-controller-manager", "kube-scheduler"];
    let by_name = || programs.into_iter().find(|program| container.at("name").text() == Some(program));
    Some((programs.into_iter().find(is_run).or_else(by_name)?, words))
}

fn containers(root: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    root.path("spec.containers").items()
}

pub(super) fn recognises(document: &Document) -> bool {
    let problems = Problems::default();
    let is_pod =
        document.kind() == "Pod" && containers(document.field(&problems)).any(|container| command(container).is_some());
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
        "Pod" => containers(root).filter_map(from_container).collect(),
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

fn from_container(container: Field<'_>) -> Option<Component> {
    let (name, words) = command(container)?;
    let words = &words;
    let values = |flag: &'static str| {
        let value = move |(index, (word, span)): (usize, &(&str, Span))| match word.strip_prefix(flag)? {
            "" => Some((words.get(index + 1)?.0.to_owned(), *span)),
            rest => Some((rest.strip_prefix('=')?.to_owned(), *span)),
        };
        words.iter().enumerate().filter_map(value).collect::<Vec<_>>()
    };
    let last = |flag| values(flag).pop().map_or(Written::Unset, |(value, span)| Written::At(value, span));
    let (program, flag) =
        if name == "etcd" { (Program::Etcd, "--cipher-suites") } else { (Program::Kubernetes, "--tls-cipher-suites") };
    let mut component = Component::new(name, program, container.at("name").span());
    for (word, span) in words.iter().filter(|(word, _)| word.starts_with("--")) {
        let given = word.split('=').next().unwrap_or_default();
        if sounds_like_tls(given) && ![flag, "--tls-min-version"].contains(&given) {
            component.fail(
                format!("it has no flag `{given}`"),
                format!("its flags are `--tls-min-version` and `{flag}`"),
                *span,
            );
        }
    }
    let variable = container
        .at("env")
        .items()
        .find(|each| each.at("name").text() == Some(ETCD_VARIABLE) && program == Program::Etcd);
    let variable = variable.map_or(Written::Unset, |each| text(each.at("value")).or(Written::Unknown));
    match (&variable, last(flag), last("--config-file")) {
        (_, flagged, Written::At(_, span)) if program == Program::Etcd => {
            if let Written::At(_, span) = flagged.or(variable) {
                component.findings.push(ignored(
                    flag,
                    "with `--config-file`, etcd reads no other flag or variable",
                    span,
                ));
            }
            return Some(Component { span, ..component }.with_suites(flag, Written::Unknown));
        }
        (Written::At(_, span), Written::At(..), _) => {
            component.fail(format!("both `{flag}` and `{ETCD_VARIABLE}` are given"), "keep one", *span)
        }
        _ => {}
    }
    // Kubernetes adds up a repeated list, and etcd keeps the last.
    let whole = |last: String| {
        if program == Program::Etcd {
            split(&last)
        } else {
            values(flag).iter().flat_map(|(each, _)| split(each)).collect()
        }
    };
    let mut component = component
        .with_min(last("--tls-min-version"))
        .with_suites(flag, last(flag).or(variable).map(whole))
        .serving(KeyType::Rsa, false);
    if words.iter().any(|(word, _)| ["--disable-http2-serving", "--disable-http2-serving=true"].contains(word)) {
        component.findings.retain(|finding| !finding.message.contains("HTTP/2"));
    }
    Some(component)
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
    let strays = settings
        .iter()
        .filter(|((key, _), _)| sounds_like_tls(key) && ![ETCD_VARIABLE, "ETCD_TLS_MIN_VERSION"].contains(key));
    component.findings.extend(strays.map(|((key, _), span)| ignored(key, "etcd has no such variable", *span)));
    Some(
        component
            .with_min(get("ETCD_TLS_MIN_VERSION"))
            .with_suites(ETCD_VARIABLE, get(ETCD_VARIABLE).map(|text| split(&text)))
            .serving(KeyType::Rsa, false),
    )
}
