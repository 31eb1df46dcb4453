//! The control plane's programs in a static pod, and the flags and variables that reach them.

use tightship_source::{Field, Span};

use super::container::{Container, Word};
use super::runs::runs;
use super::shell::UNKNOWN;
use super::{ETCD_MIN, ETCD_SUITES, sounds_like_tls, split};
use crate::component::{Written, ignored};
use crate::{Component, KeyType, Program};

const MIN: &str = "--tls-min-version";
const ETCD_HAS_MIN: &str = "etcd has no minimum version before 3.4.25 and 3.5.8";

pub(super) fn components(field: Field<'_>) -> Vec<Component> {
    let container = Container::read(field);
    runs(&container, field)
        .iter()
        .map(|run| Scope::of(&container, run.program, field).component(&run.arguments))
        .collect()
}

/// What a container gives a program, apart from its arguments.
struct Scope<'a> {
    name: &'static str,
    program: Program,
    span: Span,
    suites_flag: &'static str,
    /// Whether it is an etcd whose image is too old for a minimum version.
    is_old: bool,
    /// Flags that stand in the script, though perhaps not in the program's own command.
    mentioned: Vec<&'static str>,
    lost: Vec<&'a Word>,
    /// etcd's variables for its minimum, its suites and its file.
    variables: [Written<String>; 3],
}

fn written(value: &str, word: &Word) -> Written<String> {
    if word.is_known() { Written::At(value.to_owned(), word.span) } else { Written::Unknown }
}

fn values(words: &[Word], flag: &str) -> Vec<Written<String>> {
    let value = |(index, word): (usize, &Word)| match word.text.strip_prefix(flag)? {
        "" => words.get(index + 1).map(|next| written(&next.text, next)),
        rest => Some(written(rest.strip_prefix('=')?, word)),
    };
    words.iter().enumerate().filter_map(value).collect()
}

/// The first word that may turn out to be any flag at all.
fn open_word(words: &[Word]) -> Option<&Word> {
    let mut is_value = false;
    words.iter().find(|word| {
        let was_value = std::mem::replace(&mut is_value, word.text.starts_with("--") && word.key() == word.text);
        word.may_split() || (word.variable().is_some() && !was_value)
    })
}

/// Whether the image is etcd's own, at a version that has no minimum.
fn is_old_etcd(image: &str) -> Option<bool> {
    let (name, tag) = image.split('@').next()?.rsplit('/').next()?.split_once(':')?;
    let mut numbers = tag.trim_start_matches('v').split(['.', '-']).map(|number| number.parse::<u32>().ok());
    let version = (numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(u32::MAX));
    Some(
        name.split('-').next() == Some("etcd")
            && (((3, 0, 0)..(3, 4, 25)).contains(&version) || ((3, 5, 0)..(3, 5, 8)).contains(&version)),
    )
}

impl<'a> Scope<'a> {
    fn of(container: &'a Container<'_>, name: &'static str, field: Field<'_>) -> Scope<'a> {
        let is_etcd = name == "etcd";
        let (program, suites_flag) =
            if is_etcd { (Program::Etcd, "--cipher-suites") } else { (Program::Kubernetes, "--tls-cipher-suites") };

        let variable = |variable: &str| match container.environment.get(variable) {
            _ if !is_etcd => Written::Unset,
            // The script sets or unsets it.
            _ if container.commands.iter().flatten().any(|word| word.key() == variable) => Written::Unknown,
            Some(_) if container.may_change_environment() => Written::Unknown,
            None if container.has_more && variable == ETCD_SUITES => Written::Unknown,
            Some(word) if !word.text.is_empty() => written(&word.text, word),
            _ => Written::Unset,
        };
        let is_mentioned = |flag: &&str| {
            container.items.iter().chain(container.environment.values()).any(|word| word.text.contains(flag))
        };
        Scope {
            name,
            program,
            span: field.at("name").span(),
            suites_flag,
            is_old: is_etcd && field.at("image").text().and_then(is_old_etcd) == Some(true),
            mentioned: [MIN, suites_flag].into_iter().filter(is_mentioned).collect(),
            lost: [MIN, suites_flag]
                .iter()
                .filter_map(|flag| container.lost.iter().find(|word| word.key() == *flag))
                .collect(),
            variables: [ETCD_MIN, ETCD_SUITES, "ETCD_CONFIG_FILE"].map(variable),
        }
    }

    fn component(&self, words: &[Word]) -> Component {
        let (mut component, flag) = (Component::new(self.name, self.program, self.span), self.suites_flag);
        for word in words.iter().filter(|word| word.text.starts_with("--") && !word.key().contains(UNKNOWN)) {
            if sounds_like_tls(word.key()) && ![flag, MIN].contains(&word.key()) {
                let help = format!("its flags are `{MIN}` and `{flag}`");
                component.fail(format!("it has no flag `{}`", word.key()), help, word.span);
            }
        }
        let open = open_word(words);
        let unknown = open.map(|word| component.unknown("its command may get flags that cannot be seen", word.span));
        component.findings.extend(unknown.into_iter().chain(self.lost.iter().map(|word| {
            ignored(word.key(), format!("it is not in the command that starts {}", self.name), word.span)
                .help("put it in that command, and end each line before it with `\\`")
        })));
        let has_file = !values(words, "--openshift-config").is_empty();
        let last = |flag| {
            let may_come = has_file || (open.is_some() && self.mentioned.contains(&flag));
            values(words, flag).pop().unwrap_or(if may_come { Written::Unknown } else { Written::Unset })
        };
        let component = if self.program == Program::Etcd {
            self.etcd(component, [MIN, flag, "--config-file"].map(last))
        } else {
            // Kubernetes adds up a repeated list, where etcd keeps the last.
            let add = |whole: Written<String>, part: Written<String>| match whole {
                Written::At(text, _) => part.map(|part| text + "," + &part),
                whole => whole.or(part),
            };
            let suites = values(words, flag).into_iter().fold(Written::Unset, add).or(last(flag));
            component.with_min(last(MIN)).with_suites(flag, suites.map(|text| split(&text)))
        };
        let mut component = component.serving(KeyType::Rsa, false);
        if words
            .iter()
            .any(|word| ["--disable-http2-serving", "--disable-http2-serving=true"].contains(&word.text.as_str()))
        {
            component.findings.retain(|finding| !finding.message.contains("HTTP/2"));
        }
        component
    }

    /// `flags` are in the order of `variables`.
    fn etcd(&self, mut component: Component, flags: [Written<String>; 3]) -> Component {
        let ([min, suites, file], [mut min_variable, suites_variable, file_variable]) = (flags, self.variables.clone());
        if let (true, Written::At(_, span)) = (self.is_old, &min) {
            component.fail(format!("its image has no flag `{MIN}`"), ETCD_HAS_MIN, *span);
        }
        if let (true, Written::At(_, span)) = (self.is_old, &min_variable) {
            component.findings.push(ignored(ETCD_MIN, ETCD_HAS_MIN, *span));
            min_variable = Written::Unset;
        }
        let file = file.or(file_variable);
        let pairs = [(MIN, ETCD_MIN, &min, &min_variable), (self.suites_flag, ETCD_SUITES, &suites, &suites_variable)];
        for (flag, variable, flagged, set) in pairs {
            match (&file, flagged, set) {
                (Written::Unset, Written::At(..), Written::At(_, span)) => {
                    component.fail(format!("both `{flag}` and `{variable}` are given"), "keep one", *span);
                }
                (Written::At(..), Written::At(_, span), _) | (Written::At(..), _, Written::At(_, span)) => {
                    component.findings.push(ignored(
                        flag,
                        "with `--config-file`, etcd reads no other flag or variable",
                        *span,
                    ));
                }
                _ => {}
            }
        }
        if let Written::At(_, span) = file {
            component.span = span;
        }
        let (min, suites) = match file {
            Written::Unset => (min.or(min_variable), suites.or(suites_variable)),
            _ => (Written::Unknown, Written::Unknown),
        };
        component.with_min(min).with_suites(self.suites_flag, suites.map(|text| split(&text)))
    }
}
