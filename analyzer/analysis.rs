//! The whole path from a bundle to a diagnosis.

use crate::engine::{Diagnosis, Rules};
use crate::facts::config::Settings;
use crate::facts::series::Series;
use crate::facts::{self, Facts, Inputs};
use crate::model::Artifact;
use crate::model::log::Focus;

/// One bundle, read and diagnosed.
pub struct Analysis {
    pub(crate) artifacts: Vec<Artifact>,
    pub(crate) series: Series,
    pub(crate) settings: Settings,
    pub(crate) facts: Facts,
    pub(crate) diagnosis: Diagnosis,
}

impl Analysis {
    pub(crate) fn of(mut artifacts: Vec<Artifact>, rules: &Rules, focus: &Focus) -> Self {
        let series = Series::gather(&mut artifacts);
        let settings = Settings::of(&series);
        let patterns = rules.log_patterns();
        let facts =
            facts::derive(&Inputs { artifacts: &artifacts, series: &series, settings: &settings, patterns, focus });
        let diagnosis = rules.diagnose(&facts, &settings);
        Self { artifacts, series, settings, facts, diagnosis }
    }
}
