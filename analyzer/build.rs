//! Embeds every file under `rules/`, so that adding a built-in rule takes no Rust.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths = Vec::new();
    find_rules(Path::new("rules"), &mut paths)?;
    paths.sort();

    let mut table = String::from("&[\n");
    for path in paths {
        let length = length_without_examples(&fs::read_to_string(&path)?);
        let path = path.to_string_lossy().replace('\\', "/");
        let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))");
        writeln!(table, "Embedded {{ path: {path:?}, text: {text}, length_without_examples: {length} }},")?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), table + "]")?;
    Ok(())
}

fn find_rules(folder: &Path, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        // A `knowledge` folder holds tables that facts are derived with, and no rules.
        if path.is_dir() && !path.ends_with("knowledge") {
            find_rules(&path, paths)?;
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            paths.push(path);
        }
    }
    Ok(())
}

/// An analysis has no use for examples, so it skips them when nothing else follows them.
fn length_without_examples(text: &str) -> usize {
    let other_tables = ["\n[[case", "\n[case", "\n[thresholds", "\n[log]", "\n[subject]"];
    let only_examples_follow = |&start: &usize| !other_tables.iter().any(|table| text[start..].contains(table));
    text.find("\n[[example]]").filter(only_examples_follow).map_or(text.len(), |start| start + 1)
}
