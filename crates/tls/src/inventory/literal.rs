//! Python's literals, which is what an INI inventory's values are if they parse as one.

use serde_json::Value as Json;

pub(super) fn parse(text: &str) -> Option<Json> {
    let mut parser = Parser { rest: text };
    let value = parser.sequence(None, 0)?;
    parser.rest.trim_start().chars().next().is_none_or(|c| c == '#').then_some(value)
}

/// An integer or a float, in the spellings that Python and YAML 1.1 share. `octal` is how that base is announced.
pub(super) fn number(text: &str, octal: &str) -> Option<Json> {
    let digits = text.trim_start_matches(['-', '+']);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let plain = digits.replace('_', "").to_lowercase();
    (text.len() - digits.len() <= 1
        && digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && !digits.ends_with('_'))
    .then_some(())?;
    let based = [("0x", 16), ("0b", 2), (octal, 8)]
        .into_iter()
        .find_map(|(prefix, base)| i64::from_str_radix(plain.strip_prefix(prefix)?, base).ok());
    if plain.bytes().all(|byte| byte.is_ascii_digit()) && based.is_none() {
        return plain
            .parse::<i64>()
            .ok()
            .filter(|whole| *whole == 0 || !plain.starts_with('0'))
            .map(|whole| (sign * whole).into());
    }
    based
        .map(|whole| (sign * whole).into())
        .or_else(|| serde_json::Number::from_f64(sign as f64 * plain.parse::<f64>().ok()?).map(Json::Number))
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn eat(&mut self, c: char) -> bool {
        self.rest.trim_start().strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    /// Values separated by commas, up to `close`. Outside square brackets, one value without a comma is just itself.
    fn sequence(&mut self, close: Option<char>, depth: usize) -> Option<Json> {
        let (mut items, mut commas) = (Vec::new(), false);
        let is_over =
            |parser: &Self| parser.rest.trim_start().chars().next().is_none_or(|c| Some(c) == close || c == '#');
        while !is_over(self) {
            items.push(self.value(depth + 1)?);
            if !self.eat(',') {
                break;
            }
            commas = true;
        }
        close.map_or(!items.is_empty(), |close| self.eat(close)).then_some(())?;
        Some(if items.len() == 1 && !commas && close != Some(']') { items.remove(0) } else { items.into() })
    }

    fn value(&mut self, depth: usize) -> Option<Json> {
        (depth <= tightship_source::limits::DEPTH).then_some(())?;
        if self.eat('[') {
            return self.sequence(Some(']'), depth);
        } else if self.eat('(') {
            return self.sequence(Some(')'), depth);
        } else if self.eat('{') {
            let mut map = serde_json::Map::new();
            while !self.eat('}') {
                let key = self.value(depth + 1).filter(|key| !key.is_array() && !key.is_object() && self.eat(':'))?;
                map.insert(key.as_str().map_or_else(|| key.to_string(), str::to_owned), self.value(depth + 1)?);
                (self.eat(',') || self.rest.trim_start().starts_with('}')).then_some(())?;
            }
            return Some(map.into());
        }
        // Strings that follow one another are one string.
        let strings: Vec<_> = std::iter::from_fn(|| self.string()).collect();
        if !strings.is_empty() {
            return Some(strings.concat().into());
        }
        let text = self.rest.trim_start();
        let (word, rest) =
            text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"._+-".contains(c)).unwrap_or(text.len()));
        self.rest = rest;
        match word {
            "True" | "False" => Some((word == "True").into()),
            "None" => Some(Json::Null),
            _ => number(word, "0o"),
        }
    }

    fn string(&mut self) -> Option<String> {
        let text = self.rest.trim_start();
        let raw = text.starts_with(['r', 'R']);
        let text = text.strip_prefix(['r', 'R', 'u', 'U', 'b', 'B']).unwrap_or(text);
        let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| text.starts_with(quote))?;
        let (mut characters, mut value) = (text.get(quote.len()..)?.chars(), String::new());
        while !characters.as_str().starts_with(quote) {
            match characters.next()? {
                '\\' => match characters.next()? {
                    c if raw => value.extend(['\\', c]),
                    'n' => value.push('\n'),
                    'r' => value.push('\r'),
                    't' => value.push('\t'),
                    c @ ('\\' | '\'' | '"') => value.push(c),
                    c @ ('x' | 'u' | 'U') => {
                        let digits: String = characters
                            .by_ref()
                            .take(if c == 'x' {
                                2
                            } else if c == 'u' {
                                4
                            } else {
                                8
                            })
                            .collect();
                        value.push(char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?);
                    }
                    c => value.extend(['\\', c]),
                },
                c => value.push(c),
            }
        }
        self.rest = characters.as_str().get(quote.len()..)?;
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::parse;

    #[test]
    fn literals_are_pythons() {
        assert_eq!(
            parse("[{'a': (1,), 2: u'b' 'c',}, -0x10, 1e3, (None)] # x"),
            Some(json!([{"a": [1], "2": "bc"}, -16, 1000.0, null]))
        );
        for text in ["", "0644", "true", "1.2.3", "'a", "[1", "{1}", "1 2", "inf", &"[".repeat(10_000)] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_literal_in_a_list_is_the_same_literal(text in r#"[-0-9a'"\\\[\]{}():é .x]{0,12}"#) {
            if let Some(value) = parse(&text) {
                prop_assert_eq!(parse(&format!("[{text}]")), Some(json!([value])));
            }
        }
    }
}
