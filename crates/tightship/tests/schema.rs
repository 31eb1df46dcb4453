//! `schema/settings.json` is made from the types. After a change that is meant, `INSTA_UPDATE=always` writes it anew.

#![cfg(test)]

use std::path::Path;
use std::{env, fs};

use schemars::generate::SchemaSettings;
use tightship_inputs::Settings;

#[test]
fn the_schema_is_that_of_the_types() {
    let generator = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
    let made = serde_json::to_string_pretty(&generator.into_root_schema_for::<Settings>()).unwrap() + "\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schema/settings.json");
    if env::var("INSTA_UPDATE").is_ok_and(|when| when == "always") {
        fs::write(&path, &made).unwrap();
    }
    assert_eq!(fs::read_to_string(path).unwrap(), made);
}
