//! The rules on which the reference simulator departs from AWS's guides, so that no recorded case covers them,
//! and what unknown keys do.
#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};
use tightship_iam::question::answer;
use tightship_source::{Document, Problems};

const SESSION: &str = "arn:aws:sts::111122223333:assumed-role/installer/run";

fn policy(statement: Json) -> Json {
    json!({"Version": "2012-10-17", "Statement": [statement]})
}

fn allow_all() -> Json {
    policy(json!({"Effect": "Allow", "Action": "*", "Resource": "*"}))
}

fn ask(request: Json, mut question: Json) -> Json {
    question["request"] = json!({"principal": SESSION, "action": "s3:GetObject", "resource": "arn:aws:s3:::b/k"});
    question["request"].as_object_mut().unwrap().extend(request.as_object().unwrap().clone());
    let problems = Problems::default();
    answer(Document::from_json(&question).field(&problems)).unwrap_or_else(|| panic!("{:?}", problems.take()))
}

fn under(condition: Json, request: Json) -> Json {
    let statement = json!({"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": condition});
    ask(request, json!({"identity": [policy(statement)]}))["decision"].clone()
}

#[test]
fn conditions_follow_the_guide() {
    for (condition, context, holds) in [
        (json!({"ForAllValues:StringEquals": {"k": "a"}}), json!({"k": ""}), true),
        (json!({"ForAnyValue:StringEqualsIfExists": {"k": "a"}}), json!({}), true),
        (json!({"DateEquals": {"k": "2026-01-01T00:00:00Z"}}), json!({"k": "1767225600"}), true),
        (json!({"DateLessThan": {"k": 1767225600}}), json!({"k": "2025-12-31"}), true),
        (json!({"NotIpAddress": {"k": "192.0.2.1"}}), json!({"k": "2001:db8::1"}), true),
        (json!({"ArnLike": {"k": "arn:aws:iam::${v}:role/*"}}), json!({"k": "arn:aws:iam::1:role/x", "v": "1"}), true),
        (json!({"StringEquals": {"k": "a${*}${?}${$}"}}), json!({"k": "a*?$"}), true),
        (json!({"StringLike": {"k": "${v}"}}), json!({"k": "abc", "v": "*"}), false),
        (json!({"StringNotEquals": {"k": "${missing}"}}), json!({"k": "a"}), true),
        (json!({"StringEquals": {"k": "a"}}), json!({"k": ["a"]}), false),
        (json!({"NumericEquals": {"k": "9007199254740993"}}), json!({"k": "9007199254740992"}), false),
        (json!({"StringEquals": {"oidc.example.com/x:sub": "s"}}), json!({"oidc.example.com/x:sub": "s"}), true),
    ] {
        let expected = if holds { "allowed" } else { "implicitDeny" };
        assert_eq!(under(condition.clone(), json!({"context": context})), expected, "{condition}");
    }
}

#[test]
fn variables_need_the_2012_language() {
    let old = json!({"Statement": {"Effect": "Allow", "Action": "*", "Resource": "arn:aws:s3:::b/${v}"}});
    assert_eq!(ask(json!({"context": {"v": "k"}}), json!({"identity": [old]}))["decision"], "implicitDeny");
}

#[test]
fn a_not_resource_with_an_empty_variable_excludes_nothing() {
    let statement = json!({"Effect": "Allow", "Action": "*", "NotResource": "arn:aws:s3:::b/${v}"});
    assert_eq!(ask(json!({}), json!({"identity": [policy(statement)]}))["decision"], "allowed");
}

#[test]
fn guardrails_spare_service_linked_roles() {
    let deny = policy(json!({"Effect": "Deny", "Action": "*", "Resource": "*"}));
    let question = json!({"identity": [allow_all()], "scps": [[deny]], "rcps": [[deny]]});
    let linked = "arn:aws:iam::111122223333:role/aws-service-role/x.amazonaws.com/AWSServiceRoleForX";
    assert_eq!(ask(json!({"principal": linked}), question.clone())["decision"], "allowed");
    assert_eq!(ask(json!({}), question)["decision"], "explicitDeny");
}

#[test]
fn a_silent_session_policy_does_not_limit_a_named_session() {
    let bucket = policy(json!({"Effect": "Allow", "Action": "*", "Resource": "*", "Principal": {"AWS": SESSION}}));
    let session = policy(json!({"Effect": "Allow", "Action": "ec2:*", "Resource": "*"}));
    assert_eq!(ask(json!({}), json!({"resourcePolicy": bucket, "session": session}))["decision"], "allowed");
}

#[test]
fn the_deciding_statement_is_named() {
    let deny = policy(json!({"Sid": "No", "Effect": "Deny", "Action": "s3:*", "Resource": "*"}));
    let answer = ask(json!({}), json!({"identity": [allow_all()], "scps": [[allow_all()], [allow_all(), deny]]}));
    assert_eq!([&answer["layer"], &answer["level"], &answer["policy"], &answer["sid"]], ["SCP", "1", "scps[1]", "No"]);
}

#[test]
fn an_unknown_key_matters_only_where_it_could_change_the_outcome() {
    let request = json!({"unknownKeys": ["aws:SourceIp"], "context": {"k": "a"}});
    let address = json!({"aws:SourceIp": "192.0.2.0/24"});
    assert_eq!(under(json!({"IpAddress": address}), request.clone()), "unknown");
    assert_eq!(under(json!({"IpAddress": address, "StringEquals": {"k": "b"}}), request), "implicitDeny");
}

fn statements() -> impl Strategy<Value = Json> {
    let operator = "(ForAllValues:|ForAnyValue:)?String(Not)?(Equals|Like)(IfExists)?|Null";
    (prop::bool::weighted(0.7), operator, "[jk]", r"a|b|\*|true|false|\$\{k\}").prop_map(|(allows, op, key, value)| {
        let effect = if allows { "Allow" } else { "Deny" };
        policy(json!({"Effect": effect, "Action": "*", "Resource": "*", "Condition": {op: {key: value}}}))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_verdict_without_a_key_holds_for_every_value_of_it(
        identity in prop::collection::vec(statements(), 1..4), scp in statements(), value in prop::option::of("[abc]")
    ) {
        let question = json!({"identity": identity, "scps": [[scp, allow_all()]]});
        let open = ask(json!({"context": {"j": "a"}, "unknownKeys": ["k"]}), question.clone());
        let closed = ask(json!({"context": {"j": "a", "k": value}}), question);
        prop_assert!(open["decision"] == "unknown" || (open["decision"] == "allowed") == (closed["decision"] == "allowed"));
    }
}
