//! The real captures in `sample-bundles/`.

use crate::support::{analyze, in_project, stdout, whystuck};

#[test]
fn each_sample_gives_its_known_cause() {
    let known = [
        ("am-limit", "limit", Some(("queue-am-limit", "root.prod.etl"))),
        ("reserved-node.json", "fault", Some(("reserved-unallocatable-node", "worker-06.example.test:8041"))),
        ("hung-refresh.zip", "fault", Some(("lock-contention", "qtp215614514-33"))),
        ("healthy.zip", "healthy", None),
        ("fair-statedump.log", "limit", Some(("queue-am-limit", "root.etl"))),
        ("yunikorn-queue-max.json", "limit", Some(("queue-max-capacity", "root.warehouse.etl"))),
        ("yunikorn-preemption.tar.gz", "fault", Some(("preemption-churn", "spark-187daf5f166a4f98dd682fbabf8ec1ce"))),
    ];
    for (sample, verdict, cause) in known {
        let report = analyze(in_project("sample-bundles").join(sample));
        assert_eq!((report.verdict(), report.cause()), (verdict, cause), "{sample}");
    }
}

#[test]
fn a_reserved_node_has_free_room_and_nothing_allocatable() {
    let shown = stdout(whystuck().args(["query", "--format", "json", "node"]).args([
        "node.free.memory_mb == 38912 && node.allocatable.memory_mb == 0 && node.reservation.size.memory_mb == 49152",
        in_project("sample-bundles/reserved-node.json").to_str().unwrap(),
    ]));
    assert!(shown.contains("worker-06"), "{shown}");
}

#[test]
fn a_negative_cap_on_applications_closes_no_queue() {
    let report = analyze(in_project("sample-bundles/hung-refresh.zip"));
    assert!(report.findings().iter().all(|finding| finding["rule"] != "queue-closed"));
}
