//! A quick, seeded stand-in for the fuzzer: its seeds and its finds, whole and with random damage.

#![cfg(test)]

mod parsers;

use std::path::Path;

#[test]
fn no_parser_panics() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let found = ["examples", "fuzz/seeds", "tests/cases/inventory"]
        .into_iter()
        .flat_map(|folder| tightship_source::find(&root.join(folder)));
    let seeds: Vec<_> = found.map(|file| std::fs::read(file.unwrap().path).unwrap()).collect();
    assert!(seeds.len() > 80);
    let mut random = fastrand::Rng::with_seed(1);
    for seed in &seeds {
        let mut bytes = seed.clone();
        for round in 0..24 {
            parsers::feed(&bytes);
            if round % 3 == 2 {
                bytes.clone_from(seed);
            }
            let (start, donor) = (random.usize(..=bytes.len()), random.choice(&seeds).unwrap());
            let end = bytes.len().min(start + random.usize(..12));
            let graft: Vec<_> = match random.u8(..3) {
                0 => vec![random.u8(..)],
                1 => random
                    .choice(["[", "{", "'", "\"", "\\", ":", "\n", "*", "é", "${", "99999999999999999999"])
                    .unwrap()
                    .into(),
                _ => donor.iter().skip(random.usize(..=donor.len())).take(20).copied().collect(),
            };
            bytes.splice(start..end, graft);
        }
    }
}
