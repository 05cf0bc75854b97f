//! Puts rule files together into one set: later layers replace earlier ones by id, and all are checked as a whole.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::file::File;
use super::mistake::{Complaint, Mistake};
use super::reader::Reader;
use super::rule::Rule;
use super::{links, read};

/// The sound rules in the order of their ids, and the mistakes in the files that are not trusted.
pub fn layers(layers: &[Vec<Arc<File>>]) -> (Vec<Rule>, Vec<Mistake>) {
    let (mut by_id, mut mistakes) = (BTreeMap::new(), Vec::new());
    for files in layers {
        by_id.append(&mut layer(files, &mut mistakes));
    }
    let mut rules: Vec<Rule> = by_id.into_values().collect();
    links::inherit(&mut rules);
    mistakes.extend(links::check(&rules));
    mistakes.retain(|mistake| !in_trusted_file(mistake));
    rules.retain(|rule| !rule.cases.is_empty());
    (rules, mistakes)
}

fn layer(files: &[Arc<File>], mistakes: &mut Vec<Mistake>) -> BTreeMap<String, Rule> {
    let read = |file| {
        let mut reader = Reader::new(file);
        (read::rule(&mut reader), reader.mistakes)
    };
    let mut by_id = BTreeMap::<String, Rule>::new();
    for (rule, own_mistakes) in files.par_iter().map(read).collect::<Vec<_>>() {
        mistakes.extend(own_mistakes);
        let Some(rule) = rule else { continue };
        if let Some(first) = by_id.get(&rule.id) {
            let message = format!("{} already has the id `{}`", first.place.file.path, rule.id);
            let help = "give this rule an id of its own; `reports_as` lets two files report under one id";
            mistakes.push(rule.place.has(Complaint::new(message, help)));
        } else {
            by_id.insert(rule.id.clone(), rule);
        }
    }
    by_id
}

fn in_trusted_file(mistake: &Mistake) -> bool {
    mistake.place.as_ref().is_some_and(|place| place.file.is_trusted())
}
