//! Settings that differ from the defaults, and where each came from.

use super::Table;
use crate::Analysis;
use crate::facts::config::Setting;

pub fn config(analysis: &Analysis) -> Vec<Table> {
    let Some(settings) = analysis.facts.table::<Setting>() else { return Vec::new() };
    let mut table = Table::new("Settings in force", &["name", "value", "default", "from"]);
    for setting in settings.iter().filter(|setting| setting.differs) {
        let place = setting.basis.evidence.first().map(|seen| format!("{}:{}", seen.source.path, seen.source.line));
        let (name, value) = (setting.name.as_str(), setting.value.as_str());
        table.rows.push(vec![name.into(), value.into(), setting.default.clone().into(), place.into()]);
    }
    if settings.len() > table.rows.len() {
        table.notes.push(format!("Settings that only repeat their default: {}.", settings.len() - table.rows.len()));
    }
    vec![table]
}
