//! Reading and editing, on the forms that people's files take.
#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};
use tightship_source::{Change, Document, Finding, Key, Problems, Sources, edited, emit, parse};

fn read(text: &str) -> (Sources, Result<Vec<Document>, Finding>) {
    let mut sources = Sources::default();
    let file = sources.add("f.yaml", text);
    let documents = parse(&mut sources, file);
    (sources, documents)
}

fn edit(text: &str, path: &str, change: Change) -> String {
    let (sources, documents) = read(text);
    let document = documents.unwrap().remove(0);
    let path: Vec<Key> = path.split('.').map(|key| key.parse::<usize>().map_or(key.into(), Key::from)).collect();
    edited(&sources, document.file(), &[document.edit(&path, change)]).unwrap()
}

#[test]
fn unquoted_numbers_keep_their_spelling() {
    let documents = read("account: 012345678901\nrelease: 4.10\n").1.unwrap();
    assert_eq!(documents[0].root.to_json(), json!({"account": "012345678901", "release": "4.10"}));
}

#[test]
fn spans_hold_after_wide_characters() {
    let (sources, documents) = read("# größe ✓\r\na: \"é\"  # ü\r\nb: |\r\n  ✓✓\r\nc: [x, 'y'] # z\r\n");
    let root = &documents.unwrap()[0].root;
    let text = |key| &sources.text(root.span.file).as_bytes()[root.get(key).unwrap().span.range()];
    assert_eq!(text("a"), "\"é\"".as_bytes());
    assert_eq!(text("c"), b"[x, 'y']");
    assert_eq!(sources.line(root.get("c").unwrap().span), Some(("f.yaml", 5)));
}

#[test]
fn lists_streams_and_merges_are_unwrapped() {
    let documents =
        read("---\n---\nkind: List\nitems:\n- &a {kind: A, x: 1}\n- {<<: *a, kind: B}\n---\nkind: C\n").1.unwrap();
    assert_eq!(documents.iter().map(Document::kind).collect::<Vec<_>>(), ["A", "B", "C"]);
    assert_eq!(documents[1].root.text_at("x"), Some("1"));
    assert_eq!(read("{\"kind\":\t\"\\ud83d\\ude00\"}\n{\"kind\": \"B\"}").1.unwrap()[0].kind(), "😀");
}

#[test]
fn ambiguous_and_oversized_input_is_refused() {
    let bomb: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    for (text, cause) in [
        ("a: 1\na: 2\n".to_owned(), "`a` is given twice"),
        ("{\"a\": 1, \"a\": 2}".to_owned(), "`a` is given twice"),
        (format!("a0: &a0 x\n{bomb}"), "aliases expand"),
        ("[".repeat(100_000), "nesting is deeper"),
        ("- ".repeat(100_000), "nesting is deeper"),
    ] {
        let message = read(&text).1.unwrap_err().message.clone();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn secrets_are_never_shown() {
    let (sources, documents) = read(r#"{"pullSecret": "hunter2", "region": 5}"#);
    let shown = sources.place(documents.unwrap()[0].root.span).unwrap().text.unwrap();
    assert_eq!(shown, r#"{"pullSecret": *********, "region": 5}"#);
    let (sources, broken) = read("pullSecret: 'hunter2\n");
    assert_eq!(sources.place(broken.unwrap_err().span).unwrap().text, None);
}

#[test]
fn every_fault_is_reported_with_advice() {
    let documents = read("nmae: x\nport: [1]\n").1.unwrap();
    let problems = Problems::default();
    let root = documents[0].field(&problems).only(&["name", "port"]);
    assert_eq!((root.at("name").required_text(), root.at("port").text()), ("", None));
    let found = problems.take();
    assert_eq!(found.len(), 3);
    assert_eq!(found[0].help.as_deref(), Some("did you mean `name`?"));
}

#[test]
fn edits_keep_everything_else() {
    let set = || Change::Set(json!("v"));
    for (before, path, change, after) in [
        ("a: 'x' # c\nb: 1\n", "a", set(), "a: v # c\nb: 1\n"),
        ("a:\r\n  b: 1 # c\r\n# d\r\ne: 2\r\n", "a.n", set(), "a:\r\n  b: 1 # c\r\n  \"n\": v\r\n# d\r\ne: 2\r\n"),
        ("- a: {} # c\n  b: 1\n", "a.p.q", set(), "- a: # c\n    p:\n      q: v\n  b: 1\n"),
        ("a:\nb: 1", "a.p", set(), "a:\n  p: v\nb: 1"),
        ("a:\n  b: |\n    t\nc: 1\n", "a.p", set(), "a:\n  b: |\n    t\n  p: v\nc: 1\n"),
        ("a: {b: 1}\n", "a.p", set(), "a: {b: 1, p: v}\n"),
        ("{\"a\": {}}", "a.p", set(), "{\"a\": {\"p\": \"v\"}}"),
        ("a:\n- x # c\nb: 1\n", "a", Change::Append(json!({"k": 1})), "a:\n- x # c\n- k: 1\nb: 1\n"),
        ("a: |\n  x\n\n  y\nb: 1 # c\n", "a", Change::Set(json!("x\n z\n")), "a: |\n  x\n   z\nb: 1 # c\n"),
        ("a:\n  - x # c\n  - 'w' # d\nb: 1\n", "a", Change::Set(json!(["w", "z"])), "a:\n  - 'w' # d\n  - z\nb: 1\n"),
        ("a: []\n", "a", Change::Append(json!("x")), "a:\n- x\n"),
        ("a: 1 # c\n", "a", Change::Rename("b".into()), "b: 1 # c\n"),
        ("a: 1\nb: 2\nc: 3\n", "b", Change::Remove, "a: 1\nc: 3\n"),
        ("a: 1\nb: 2 # c\n", "b", Change::Remove, "a: 1\n# c\n"),
        ("a:\n  b: 2\n", "a.b", Change::Remove, "a:\n  {}\n"),
        ("{\"a\": 1, \"b\": 2}", "b", Change::Remove, "{\"a\": 1}"),
        ("a: &x\n  p: 1 # c\nb: *x\n", "a.p", set(), "# c\na:\n  p: v\nb:\n  p: 1\n"),
    ] {
        assert_eq!(edit(before, path, change), after, "editing {before:?}");
    }
}

fn values() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![any::<bool>().prop_map(Json::from), "(?s).{0,8}|[a-z :#\n-]{0,8}".prop_map(Json::from)];
    leaf.prop_recursive(3, 16, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Json::from),
            prop::collection::vec((".{0,4}", inner), 0..3).prop_map(|entries| entries.into_iter().collect()),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_reads_back(old in values(), new in values()) {
        let text = edit(&emit::yaml(&json!({"old": old})), "new", Change::Set(new.clone()));
        prop_assert_eq!(read(&text).1.unwrap()[0].root.to_json(), json!({"old": old, "new": new}));
    }

    #[test]
    fn every_error_has_a_place(text in "[-a:&*\\[\\]{}\"'|>#é \n\r,?]{0,40}") {
        if let (sources, Err(finding)) = read(&text) {
            prop_assert!(sources.place(finding.span).is_some());
        }
    }
}
