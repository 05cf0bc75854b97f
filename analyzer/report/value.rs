//! The report. These types are the JSON contract, and their doc comments are its schema's descriptions. They share
//! nothing with the model, so that a change there cannot break somebody's automation.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

/// What is stuck, why, how we know, and what frees it. Secrets are masked throughout.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// Rises only when a field is removed or changes its meaning.
    pub schema_version: u32,
    /// The answer.
    pub verdict: Verdict,
    /// Where and when the bundle was captured.
    pub cluster: Cluster,
    /// The size of what was read.
    pub counts: Counts,
    /// Every file in the bundle.
    pub artifacts: Vec<Artifact>,
    /// The leading cause first, and each cause before what it explains.
    pub findings: Vec<Finding>,
    /// The rules that had what they need and found nothing.
    pub ruled_out: Vec<RuledOut>,
    /// The rules that the bundle cannot answer, those that matter most first.
    pub not_checked: Vec<NotChecked>,
}

impl Report {
    /// The finding that the verdict rests on.
    pub fn cause(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| Some(&finding.id) == self.verdict.finding.as_ref())
    }

    /// Whether the cause is still open, so that more should be collected.
    pub fn is_open(&self) -> bool {
        self.verdict.kind == VerdictKind::Unknown
            || self.cause().is_some_and(|cause| cause.confidence == Confidence::Suspected)
    }

    /// The highest severity of any finding.
    pub fn worst(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).max()
    }
}

/// The answer for the bundle as a whole.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Verdict {
    /// The kind of answer.
    pub kind: VerdictKind,
    /// The answer in a sentence or two.
    pub summary: String,
    /// The id of the root cause, if there is one.
    pub finding: Option<String>,
}

/// Declares an enum that every format writes as one lower-case word.
macro_rules! worded {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, schemars::JsonSchema)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)*
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }
    };
}

pub(super) use worded;

worded! {
    /// The kinds of answer.
    VerdictKind {
        /// Something is broken, or can never run.
        Fault = "fault",
        /// A configured limit binds while there is room.
        Limit = "limit",
        /// Demand exceeds capacity.
        Full = "full",
        /// The bundle cannot tell.
        Unknown = "unknown",
        /// The bundle could show a problem, and shows none.
        Healthy = "healthy",
    }
}

worded! {
    /// How much a finding matters.
    Severity {
        /// True, but not why work is stuck.
        Info = "info",
        /// Some work is held back.
        Warning = "warning",
        /// The scheduler, or much of the cluster, does not work.
        Critical = "critical",
    }
}

worded! {
    /// How sure a finding is.
    Confidence {
        /// The bundle states it.
        Observed = "observed",
        /// It follows from what the bundle states.
        Inferred = "inferred",
        /// It fits the bundle, but so might something else.
        Suspected = "suspected",
    }
}

worded! {
    /// How much of a file was used.
    Status {
        /// All of it.
        Read = "read",
        /// The part that was intact.
        Partial = "partial",
        /// None: it is damaged, or holds an error in place of data.
        Failed = "failed",
        /// None: it is of no known kind, a duplicate, or from another cluster.
        Ignored = "ignored",
    }
}

/// Where and when a bundle was captured. Each field is null where the bundle does not say.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cluster {
    /// `capacity`, `fair`, `fifo` or `yunikorn`.
    pub scheduler: Option<String>,
    /// The version of Hadoop or YuniKorn.
    pub version: Option<String>,
    /// The moment of capture, in ms since the epoch.
    pub captured_ms: Option<i64>,
}

/// The size of what was read. Each count is null where the bundle has no such data.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Counts {
    /// Queues, root included.
    pub queues: Option<usize>,
    /// Nodes in any state.
    pub nodes: Option<usize>,
    /// Applications in any state.
    pub applications: Option<usize>,
    /// Thread and goroutine dumps.
    pub thread_dumps: Option<usize>,
    /// Threads, the VM's own included, summed over all dumps.
    pub threads: Option<usize>,
    /// Members of a cycle that a dump proves, summed over all dumps.
    pub deadlocked_threads: Option<usize>,
}

/// One file of the bundle.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Artifact {
    /// Its path, through any archives.
    pub path: String,
    /// What its content was recognised as.
    pub kind: String,
    /// How much of it was used.
    pub status: Status,
    /// Why it was not used whole.
    pub problem: Option<String>,
}

/// One thing that a rule found.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// Unique in this report: `f1`, `f2`.
    pub id: String,
    /// The id of the rule.
    pub rule: String,
    /// What the rule finds.
    pub title: String,
    /// How much it matters.
    pub severity: Severity,
    /// How sure it is.
    pub confidence: Confidence,
    /// What a fix would touch.
    pub subject: Subject,
    /// What was found.
    pub message: String,
    /// For how long, at most, the application that it is about has waited for room; null for other subjects.
    pub waited_secs: Option<i64>,
    /// What to do about it.
    pub remedy: String,
    /// The id of the finding that explains this one.
    pub caused_by: Option<String>,
    /// The same for the same rule and subject in any bundle.
    pub fingerprint: String,
    /// Null unless a replay of the scheduler found settings that help.
    pub fix: Option<Fix>,
    /// Where the bundle shows it.
    pub evidence: Vec<Evidence>,
}

/// What a finding is about.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Subject {
    /// `queue`, `application`, `node`, `user`, `partition`, `thread` and so on.
    pub kind: String,
    /// A queue's full path, a node's id, a thread's name. The default partition's is empty.
    pub name: String,
}

/// The smallest change of settings that frees what is held back.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fix {
    /// The new value of each setting.
    pub set: BTreeMap<String, String>,
    /// The present value of each setting that has one.
    pub was: BTreeMap<String, String>,
    /// How to apply it: a command, or the file to edit.
    pub apply: String,
    /// The change as the scheduler's own file spells it, where that is not a key and a value.
    pub snippet: Option<String>,
    /// The applications that then make progress.
    pub frees: i64,
    /// The applications that are held back now.
    pub of: i64,
    /// The containers that are then placed, where the replay counted them.
    pub containers: Option<i64>,
    /// The gate that binds next.
    pub next: Option<String>,
}

/// A place in the bundle, and what it holds.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    /// The file, as in `artifacts`.
    pub path: String,
    /// The line, counted from 1.
    pub line: u64,
    /// The bytes of text before it, which place it in a document of one line.
    pub offset: u64,
    /// What the bundle holds there.
    pub text: String,
}

/// A cause that the bundle excludes.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RuledOut {
    /// The id of the rule.
    pub rule: String,
    /// What the rule finds.
    pub title: String,
}

/// A cause that the bundle can neither show nor exclude.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NotChecked {
    /// The id of the rule.
    pub rule: String,
    /// What the rule finds.
    pub title: String,
    /// What the bundle lacks.
    pub needs: String,
    /// How to collect that.
    pub collect: String,
}
