//! Runs the `commands` of each folder in `tests/scenarios` with the real binary, and holds what a person would read
//! to the `output.snap` beside them. After a change that is meant, `INSTA_UPDATE=always` records the outputs anew.

#![cfg(test)]

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use rayon::prelude::*;

/// The output of each line of the folder's `commands`, which run in a copy of it with `examples` beside them.
fn transcript(scenario: &Path, root: &Path) -> String {
    let folder = tempfile::tempdir().unwrap();
    for entry in walkdir::WalkDir::new(scenario).min_depth(1).into_iter().map(Result::unwrap) {
        let copy = folder.path().join(entry.path().strip_prefix(scenario).unwrap());
        if entry.file_type().is_dir() { fs::create_dir(copy) } else { fs::copy(entry.path(), copy).map(drop) }.unwrap();
    }
    std::os::unix::fs::symlink(root.join("examples"), folder.path().join("examples")).unwrap();
    let run = |line: &str| {
        if line.starts_with('#') {
            return format!("{line}\n");
        }
        let done = Command::new(env!("CARGO_BIN_EXE_tightship"))
            .args(line.split_whitespace())
            .current_dir(&folder)
            .env_clear()
            .env("HOME", folder.path())
            .envs([("AWS_ENDPOINT_URL", "http://127.0.0.1:9"), ("AWS_EC2_METADATA_DISABLED", "true")])
            .envs([("AWS_ACCESS_KEY_ID", "tester"), ("AWS_SECRET_ACCESS_KEY", "dummy"), ("KUBECONFIG", "/dev/null")])
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let printed = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
        format!("$ tightship {line}\n{printed}[exit {}]\n\n", done.status.code().unwrap())
    };
    fs::read_to_string(scenario.join("commands")).unwrap().lines().filter(|line| !line.is_empty()).map(run).collect()
}

#[test]
fn each_scenario_prints_what_was_recorded() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let scenarios: Vec<_> =
        fs::read_dir(root.join("tests/scenarios")).unwrap().map(|each| each.unwrap().path()).collect();
    assert!(!scenarios.is_empty());
    scenarios.par_iter().for_each(|scenario| {
        insta::with_settings!({snapshot_path => scenario, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!("output", transcript(scenario, &root));
        });
    });
}
