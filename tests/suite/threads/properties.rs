//! Seeded random graphs and damaged dumps.

use super::dumps::*;

/// Thread `n` holds monitor `n`, and waits for the monitor that `wants[n]` names.
fn graph(wants: &[Option<usize>]) -> Vec<Thread> {
    let thread = |(own, wanted): (usize, &Option<usize>)| match wanted {
        Some(other) => blocked(&format!("t{own}"), "demo.Account.pay", *other).holding(own),
        None => thread(&format!("t{own}"), "RUNNABLE", &[SOCKET_READ]).holding(own),
    };
    wants.iter().enumerate().map(thread).collect()
}

#[test]
fn deadlocked_threads_are_those_that_lead_back_to_themselves() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..12 {
        let size = random.usize(2..40);
        let wants: Vec<_> =
            (0..size).map(|own| Some(random.usize(..size)).filter(|&it| it != own && random.u8(..8) > 0)).collect();
        let returns =
            |&start: &usize| std::iter::successors(wants[start], |&it| wants[it]).take(size).any(|it| it == start);
        assert_eq!(counts(&analyze(dump(0, &graph(&wants))))[2], (0..size).filter(returns).count() as u64, "{wants:?}");
    }
}

#[test]
fn a_chain_of_thousands_that_spans_many_blocks_has_one_root() {
    let wants: Vec<_> = (0..3000usize).map(|own| own.checked_sub(1)).collect();
    let report = analyze(series(&graph(&wants)));
    assert_eq!((counts(&report), report.cause()), ([3, 9003, 0], Some(("lock-contention", "t0"))));
}

#[test]
fn evidence_points_at_the_line_of_its_thread() {
    let mut threads = idle("pool-", &["demo.Worker.run"]).times(2000);
    threads.extend(graph(&[Some(1), Some(0)]));
    let text = series(&threads);
    let report = analyze(&text);
    for evidence in report.root().unwrap()["evidence"].as_array().unwrap() {
        let line = text.lines().nth(evidence["line"].as_u64().unwrap() as usize - 1).unwrap();
        assert_eq!(line[..4], evidence["text"].as_str().unwrap()[..4]);
    }
}

#[test]
fn no_damage_to_a_dump_stops_the_analysis() {
    let mut threads = graph(&[Some(1), Some(0), None, Some(2)]);
    threads.extend([parked("w", "Write", 9, &["demo.C.load", "demo.C.get"]), parked("r", "Read", 9, &["demo.C.get"])]);
    let whole = series(&threads).into_bytes();
    let pieces: [&[u8]; 8] = [
        b"\n",
        b"\"",
        b"\xff\xc3",
        b"(",
        b"\ngoroutine 1 [x]:\n",
        b"\n9 @ 0x1\n",
        b"\n\"a\":\n",
        b"99999999999999999999",
    ];
    let mut random = fastrand::Rng::with_seed(11);
    let mut bundle = crate::support::bundle();
    for number in 0..200 {
        let mut text = whole.clone();
        for _ in 0..random.usize(1..12) {
            let start = random.usize(200..text.len());
            let end = text.len().min(start + random.usize(..60));
            text.splice(start..end, pieces[random.usize(..pieces.len())].iter().copied());
        }
        bundle = bundle.file(&format!("dump-{number}"), text);
    }
    assert!(counts(&bundle.analyze())[0] >= 200);
}
