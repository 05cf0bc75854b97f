//! Properties that hold for every sample bundle.

use std::path::{Path, PathBuf};

use super::savings::savings;
use super::{gzip, tar, zip};
use crate::support::{Report, analyze, bundle, in_project, stdout, whystuck};

type Owned = Vec<(String, Vec<u8>)>;

/// The sample bundles that are folders, each as its files.
fn samples() -> Vec<(PathBuf, Owned)> {
    let folders = children(&in_project("sample-bundles")).into_iter().filter(|path| path.is_dir());
    let samples: Vec<_> = folders.map(|folder| (folder.clone(), files(&folder, &folder))).collect();
    assert!(!samples.is_empty());
    samples
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<_> = folder.read_dir().unwrap().map(|child| child.unwrap().path()).collect();
    children.sort();
    children
}

fn files(root: &Path, path: &Path) -> Owned {
    match path.is_dir() {
        true => children(path).iter().flat_map(|child| files(root, child)).collect(),
        false => vec![(path.strip_prefix(root).unwrap().to_str().unwrap().into(), std::fs::read(path).unwrap())],
    }
}

fn borrowed(files: &Owned) -> Vec<(&str, &[u8])> {
    files.iter().map(|(name, content)| (name.as_str(), content.as_slice())).collect()
}

fn diagnosis(report: &Report) -> (&str, Option<(&str, &str)>, Vec<&str>, &serde_json::Value) {
    (report.verdict(), report.cause(), report.alarms(), &report.0["counts"])
}

#[test]
fn file_order_and_thread_count_do_not_change_the_report() {
    let mut random = fastrand::Rng::with_seed(1);
    for (_, mut files) in samples() {
        let reports = ["1", "5"].map(|threads| {
            random.shuffle(&mut files);
            let case = bundle().file("case.tar", tar(&borrowed(&files)));
            let mut command = whystuck();
            command.env("RAYON_NUM_THREADS", threads).args(["analyze", "--format", "json"]);
            stdout(command.arg(case.path().join("case.tar")))
        });
        assert_eq!(reports[0], reports[1]);
    }
}

#[test]
fn the_diagnosis_survives_any_mix_of_savings() {
    let mut random = fastrand::Rng::with_seed(2);
    for (path, files) in samples() {
        let mut case = bundle();
        for (name, content) in files {
            let saved = str::from_utf8(&content).ok().and_then(|text| random.choice(savings(text)));
            case = case.file(&name, saved.map_or(content, |(_, saved)| saved));
        }
        assert_eq!(diagnosis(&case.analyze()), diagnosis(&analyze(&path)), "{}", path.display());
    }
}

#[test]
fn a_cut_at_any_byte_never_makes_a_stuck_cluster_healthy() {
    let mut random = fastrand::Rng::with_seed(3);
    for (path, mut files) in samples().into_iter().filter(|(path, _)| analyze(path).verdict() != "healthy") {
        let archives = [zip(&borrowed(&files)), gzip(&tar(&borrowed(&files)))];
        let mut cases: Vec<_> = archives.iter().map(|whole| whole[..random.usize(..whole.len())].to_vec()).collect();
        for _ in 0..2 {
            files.iter_mut().for_each(|(_, content)| content.truncate(random.usize(..=content.len())));
            cases.push(tar(&borrowed(&files)));
        }
        for case in cases {
            let case = bundle().file("case", case);
            let output = whystuck().args(["analyze", "--format", "json"]).arg(case.path()).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            match serde_json::from_slice(&output.stdout) {
                Ok(report) => assert!(Report(report).verdict() != "healthy" && said.is_empty(), "{path:?}: {said}"),
                Err(_) => assert!(said.starts_with("error: nothing readable"), "{path:?}: {said}"),
            }
        }
    }
}
