//! The first draft of a new rule: one that already loads and passes its examples.

use super::{RuleError, read, subject_named};

const LOG_RULE: &str = include_str!("scaffold/log.toml");
const STACK_RULE: &str = include_str!("scaffold/stack.toml");
const OTHER_RULE: &str = include_str!("scaffold/other.toml");

/// The text of a rule with this id over this subject.
pub fn scaffold(id: &str, subject: &str) -> Result<String, RuleError> {
    read::check_id(id)?;
    let subject = subject_named(subject)?;
    let draft = match subject.name {
        _ if read::is_log(subject) => LOG_RULE,
        "stack" => STACK_RULE,
        _ => OTHER_RULE,
    };
    Ok(draft.replace("SUBJECT", subject.name).replace("RULE-ID", id))
}
