//! Changes to a set of rules that need no edit to their files: rules switched off and thresholds changed, one by one
//! or from a `whystuck.toml` that a team shares.

use std::path::{Path, PathBuf};

use super::Rules;
use super::expr::Constant;
use super::file::File;
use super::mistake::{Complaint, Mistake, Place, RuleError, suggest};
use super::reader::{Reader, each};
use super::rule::Rule;
use crate::facts::schema::Type;

/// Which rules to load, and how to change them. A later change wins over an earlier one.
#[derive(Default)]
pub struct Tuning {
    folders: Vec<PathBuf>,
    without_built_in: bool,
    disabled: Vec<(String, Option<Place>)>,
    thresholds: Vec<Change>,
    mistakes: Vec<Mistake>,
}

struct Change {
    rule: String,
    name: String,
    value: (Constant, Type),
    place: Option<Place>,
}

impl Tuning {
    /// Adds the rules in a folder or a file. Each replaces any earlier rule with its id.
    pub fn add(&mut self, path: impl Into<PathBuf>) {
        self.folders.push(path.into());
    }

    /// Switches off the rules with this id or in this group.
    pub fn disable(&mut self, name: &str) {
        self.disabled.push((name.into(), None));
    }

    /// Switches off every built-in rule, so that only the added ones run.
    pub fn disable_built_in(&mut self) {
        self.without_built_in = true;
    }

    /// Changes a threshold. `value` is written as in TOML, though a text needs no quotes.
    pub fn set_threshold(&mut self, rule: &str, name: &str, value: &str) {
        let file = File::new("", format!("value = {value}"));
        let mut reader = Reader::new(&file);
        let typed = reader.parse().and_then(|table| reader.constant(table.get("value")?));
        let value = typed.unwrap_or_else(|| (Constant::Text(value.into()), Type::Text));
        self.thresholds.push(Change { rule: rule.into(), name: name.into(), value, place: None });
    }

    /// Applies a settings file. Its folders are relative to the file.
    pub fn read(&mut self, path: &Path) -> Result<(), RuleError> {
        let file = File::open(path)?;
        let mut reader = Reader::new(&file);
        let top = reader.parse().unwrap_or_default();
        reader.only_keys(&top, &[&["rules", "disable", "thresholds"]]);
        for folder in each(top.get("rules")).iter().filter_map(|item| reader.text(item)) {
            self.add(path.with_file_name("").join(folder));
        }
        for item in each(top.get("disable")) {
            self.disabled.extend(reader.text(item).map(|name| (name.into(), Some(reader.place(item.span())))));
        }
        for (rule, table) in top.get("thresholds").and_then(|item| reader.table(item)).into_iter().flatten() {
            for (name, item) in reader.table(table).into_iter().flatten() {
                let (rule, place) = (rule.get_ref().to_string(), Some(reader.place(name.span())));
                let name = name.get_ref().to_string();
                self.thresholds.extend(reader.constant(item).map(|value| Change { rule, name, value, place }));
            }
        }
        self.mistakes.append(&mut reader.mistakes);
        Ok(())
    }

    /// The built-in rules with every change made, or all the mistakes in the rules and in the changes.
    pub fn load(self) -> Result<Rules, RuleError> {
        let Self { folders, without_built_in, disabled, thresholds, mut mistakes } = self;
        let (mut rules, in_rules) = super::load::layers(&File::layers(true, &folders)?);
        mistakes.extend(in_rules);
        for change in thresholds {
            mistakes.extend(change.apply(&mut rules).err().map(|complaint| Mistake { place: change.place, complaint }));
        }
        let known = || rules.iter().flat_map(Rule::names);
        for (name, place) in disabled.iter().filter(|(name, _)| !known().any(|known| known == name)) {
            mistakes.push(Mistake { place: place.clone(), complaint: Complaint::no_rule(name, known()) });
        }
        rules.retain(|rule| !rule.names().any(|name| disabled.iter().any(|(disabled, _)| disabled == name)));
        rules.retain(|rule| !(without_built_in && rule.place.file.built_in));
        RuleError::check(mistakes).map(|()| Rules::new(rules))
    }
}

impl Change {
    /// Changes the threshold in every file that reports under the id.
    fn apply(&self, rules: &mut [Rule]) -> Result<(), Complaint> {
        let Self { rule: id, name, value: (value, ty), .. } = self;
        let is_meant = |rule: &Rule| rule.id == *id || rule.reports_as == *id;
        if !rules.iter().any(is_meant) {
            return Err(Complaint::no_rule(id, rules.iter().map(|rule| rule.id.as_str())));
        }
        let mut thresholds: Vec<_> =
            rules.iter_mut().filter(|rule| is_meant(rule)).flat_map(|rule| &mut rule.thresholds).collect();
        if thresholds.is_empty() {
            let help = format!("copy the rule with `whystuck rules show {id}`, edit it, and load it with --rules");
            return Err(Complaint::new(format!("`{id}` has no thresholds"), help));
        }
        if !thresholds.iter().any(|threshold| threshold.name == *name) {
            let help = suggest(name, thresholds.iter().map(|threshold| threshold.name.as_str()));
            return Err(Complaint::new(format!("`{id}` has no threshold `{name}`"), help));
        }
        for threshold in thresholds.iter_mut().filter(|threshold| threshold.name == *name) {
            if threshold.ty.shared_with(ty).is_none() {
                let message = format!("the threshold `{name}` of `{id}` is {}, not {ty}", threshold.ty);
                return Err(Complaint::new(message, format!("give a value like its present one, {}", threshold.value)));
            }
            threshold.value = value.clone();
        }
        Ok(())
    }
}
