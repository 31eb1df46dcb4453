//! Matching patterns against text of which parts are not known yet.
//!
//! A hole stands for such a part: the id of a group still to be created, the random end of an infra id.
//! A match is `Yes` if it holds however the holes are filled, `No` if it never does, and else `Unknown`.
//! Holes are Unicode noncharacters, which are reserved for a program's internal use. One that turns up in
//! an input can only make an answer unknown.

use crate::Truth;

/// Any text, even none.
pub const ANY: char = '\u{fdd0}';
/// An identifier: some text without `/` or `:`.
pub const ID: char = '\u{fdd1}';
/// The id of the account in which the work is done. It matches as [`ID`] does; an export can look it up.
pub const ACCOUNT: char = '\u{fdd4}';

pub(crate) const HOLES: [char; 3] = [ANY, ID, ACCOUNT];

/// In a pattern, the plain characters `*` and `?`.
const PLAIN_STAR: char = '\u{fdd2}';
const PLAIN_MARK: char = '\u{fdd3}';

pub fn has_holes(text: &str) -> bool {
    !text.is_ascii() && text.contains(HOLES)
}

/// The text for a person to read.
pub fn shown(text: &str) -> String {
    text.replace(HOLES, "…")
}

/// A pattern that matches `text` alone.
pub(crate) fn literal(text: &str) -> String {
    text.chars()
        .map(|c| match c {
            '*' => PLAIN_STAR,
            '?' => PLAIN_MARK,
            c => c,
        })
        .collect()
}

/// The text that a pattern spells, for operators that know no wildcards.
pub(crate) fn spelt(pattern: &str) -> String {
    pattern.chars().map(plain).collect()
}

fn plain(c: char) -> char {
    match c {
        PLAIN_STAR => '*',
        PLAIN_MARK => '?',
        c => c,
    }
}

/// Whether `text` equals `expected`.
pub fn equals(expected: &str, text: &str) -> Truth {
    if has_holes(text) { like(&literal(expected), text) } else { (expected == text).into() }
}

/// Whether `text` matches a pattern with the wildcards `*` and `?`. The time is at most the product of their lengths.
pub fn like(pattern: &str, text: &str) -> Truth {
    if always(pattern, text, |a, b| a == b) {
        Truth::Yes
    } else if has_holes(text) && sometimes(pattern, text) {
        Truth::Unknown
    } else {
        Truth::No
    }
}

/// Matches an action, whose case does not count.
pub fn like_action(pattern: &str, action: &str) -> bool {
    always(pattern, action, |a, b| a.eq_ignore_ascii_case(&b))
}

/// Matches the six parts of an ARN one by one. If `short`, a pattern that ends early in `*` covers the rest.
pub(crate) fn like_arn(pattern: &str, arn: &str, short: bool) -> Truth {
    if pattern == "*" {
        return Truth::Yes;
    }
    let parts = |text: &str| text.splitn(6, ':').count();
    let (wanted, given) = (parts(pattern), parts(arn));
    if given < 6 {
        return if arn.contains(ANY) { Truth::Unknown } else { Truth::No };
    }
    if wanted < 6 && !(short && pattern.ends_with('*')) {
        return Truth::No;
    }
    Truth::all(pattern.splitn(6, ':').zip(arn.splitn(6, ':')).map(|(pattern, part)| like(pattern, part)))
}

/// Greedy matching, in which only `*` can take a hole.
fn always(pattern: &str, text: &str, same: impl Fn(char, char) -> bool) -> bool {
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    let mut last_star = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            if pattern.as_str().is_empty() {
                return true;
            }
            last_star = Some((pattern.clone(), text.clone()));
            continue;
        }
        match (wanted, text.next()) {
            (None, None) => return true,
            (Some(wanted), Some(c)) if !HOLES.contains(&c) && (wanted == '?' || same(plain(wanted), c)) => {}
            _ => {
                let Some((after_star, taken)) = &mut last_star else { return false };
                if taken.next().is_none() {
                    return false;
                }
                (pattern, text) = (after_star.clone(), taken.clone());
            }
        }
    }
}

/// Whether some filling of the holes matches. `reached` marks the places in the pattern that the text so far can reach.
fn sometimes(pattern: &str, text: &str) -> bool {
    // Most texts differ from the pattern before any wildcard or hole, at one end or the other.
    let is_plain = |(wanted, c): &(char, char)| !['*', '?'].contains(wanted) && !HOLES.contains(c);
    let starts = pattern.chars().zip(text.chars()).take_while(is_plain);
    if starts.chain(pattern.chars().rev().zip(text.chars().rev()).take_while(is_plain)).any(|(a, b)| plain(a) != b) {
        return false;
    }
    let pattern: Vec<Option<char>> = pattern.chars().map(Some).chain([None]).collect();
    // `takes` is asked of each pattern character whether the text can supply it.
    let step = |reached: &[bool], repeat: bool, takes: &dyn Fn(char) -> bool| -> Vec<bool> {
        let mut carry = false;
        let next = |(wanted, was): (&Option<char>, &bool)| {
            let star = *wanted == Some('*');
            let now = carry || (*was && star);
            let supplied = wanted.is_some_and(|wanted| wanted == '?' || takes(plain(wanted)));
            carry = if star { now } else { supplied && (*was || (repeat && now)) };
            now
        };
        pattern.iter().zip(reached).map(next).collect()
    };
    let leading_stars = pattern.iter().take_while(|wanted| **wanted == Some('*')).count();
    let mut reached: Vec<bool> = (0..pattern.len()).map(|place| place <= leading_stars).collect();
    for c in text.chars() {
        reached = match c {
            ANY => step(&reached, true, &|_| true).iter().zip(&reached).map(|(now, was)| *now || *was).collect(),
            ID | ACCOUNT => step(&reached, true, &|wanted| wanted != '/' && wanted != ':'),
            c => step(&reached, false, &|wanted| wanted == c),
        };
    }
    reached.last() == Some(&true)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn holes_give_unknown_only_where_they_matter() {
        let role = format!("role/ledger-{ID}-master");
        assert_eq!(like("role/ledger-*", &role), Truth::Yes);
        assert_eq!(like("role/ledger-x7k2p-*", &role), Truth::Unknown);
        assert_eq!(like("role/platform/*", &role), Truth::No);
        assert_eq!(like("role/ledger-a/b-master", &role), Truth::No);
    }

    #[test]
    fn many_stars_do_not_blow_up() {
        assert_eq!(like(&format!("{}b", "a*".repeat(200)), &"a".repeat(2000)), Truth::No);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_definite_answer_holds_for_every_filling(
            pattern in "[ab/*?]{0,6}", text in "[ab/XY]{0,5}", any in "[ab/]{0,3}", id in "[ab]{1,3}"
        ) {
            let answer = like(&pattern, &text.replace('X', &ANY.to_string()).replace('Y', &ID.to_string()));
            let filled = like(&pattern, &text.replace('X', &any).replace('Y', &id));
            prop_assert!(answer == Truth::Unknown || answer == filled);
        }
    }
}
