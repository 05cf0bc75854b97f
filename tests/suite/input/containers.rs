use std::io::{Cursor, Write};
use std::process::Stdio;

use zip::write::SimpleFileOptions;

use super::{STARTED_MS, add_to_zip, apps, count, fate, gzip, nodes, refusal, tar, zip};
use crate::support::{Report, bundle, whystuck};

fn bzip2(content: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn xz(content: &[u8]) -> Vec<u8> {
    let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn zstd(content: &[u8]) -> Vec<u8> {
    zstd::encode_all(content, 1).unwrap()
}

/// As Java and macOS write one: each member's size follows it.
fn streamed_zip(files: super::Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new_stream(Vec::new());
    add_to_zip(&mut archive, files, SimpleFileOptions::default());
    archive.finish().unwrap().into_inner()
}

#[test]
fn every_container_is_read_within_any_other() {
    type Pack = fn(&[u8]) -> Vec<u8>;
    let layers: [Pack; 6] =
        [gzip, bzip2, xz, zstd, |content| zip(&[("in/zip", content)]), |content| tar(&[("in/tar", content)])];
    for outer in layers {
        let mut case = bundle();
        for (number, inner) in layers.iter().enumerate() {
            let dump = super::jstack(&[&format!("thread-{number}")]);
            case = case.file(&format!("file-{number}"), outer(&inner(dump.as_bytes())));
        }
        assert_eq!(count(&case.analyze(), "thread_dumps"), Some(6));
    }
}

#[test]
fn zip64_is_read() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    add_to_zip(&mut archive, &[("nodes", nodes("w", 3).as_bytes())], SimpleFileOptions::default().large_file(true));
    let report = bundle().file("case.zip", archive.finish().unwrap().into_inner()).analyze();
    assert_eq!((count(&report, "nodes"), fate(&report, "/case.zip/nodes").0), (Some(3), "read"));
}

#[test]
fn standard_input_may_be_an_archive() {
    let mut command = whystuck();
    command.args(["analyze", "--format", "json", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(&zip(&[("nodes", nodes("w", 3).as_bytes())])).unwrap();
    let report = Report(serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap());
    assert_eq!((count(&report, "nodes"), fate(&report, "stdin/nodes").0), (Some(3), "read"));
}

#[test]
fn an_archive_that_was_cut_gives_what_it_still_holds() {
    let (nodes, apps) = (nodes("w", 3), apps(STARTED_MS, 2000, 60));
    let files = [("nodes", nodes.as_bytes()), ("apps", apps.as_bytes())];
    for archive in [zip(&files), streamed_zip(&files), tar(&files), gzip(&tar(&files))] {
        let report = bundle().file("case", &archive[..archive.len() * 2 / 3]).analyze();
        assert_eq!(count(&report, "nodes"), Some(3));
        assert!((500..2000).contains(&count(&report, "applications").unwrap()));
        assert_eq!(fate(&report, "/apps"), ("partial", "cut short"));
        assert_eq!(fate(&report, "/case"), ("partial", "cut short, so files may be missing"));
        assert_eq!((report.verdict(), report.alarms()), ("unknown", vec!["failed-collection"]));
    }
}

#[test]
fn a_tar_that_was_cut_between_two_members_is_partial() {
    let archive = tar(&[("nodes", nodes("w", 3).as_bytes())]);
    let report = bundle().file("case.tar", &archive[..archive.len() - 1024]).analyze();
    assert_eq!((fate(&report, "/nodes").0, fate(&report, "case.tar").0), ("read", "partial"));
}

#[test]
fn an_encrypted_zip_is_named_as_such() {
    let mut archive = zip(&[("nodes", nodes("w", 3).as_bytes())]);
    let index = archive.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    for flags in [6, index + 8] {
        archive[flags] |= 1;
    }
    let case = bundle().file("case.zip", archive);
    assert!(refusal(case.path(), &[]).contains("encrypted zip archive"));
}

#[test]
fn litter_and_binaries_are_listed_and_passed_over() {
    let jar = zip(&[("yarn-default.xml", b"<configuration></configuration>")]);
    let noise: Vec<u8> = (0..=255).cycle().take(4000).collect();
    let case = bundle().file("nodes", nodes("w", 3)).file("__MACOSX/._nodes", nodes("x", 9));
    let report = case.file("heap", b"JAVA PROFILE 1.0.2\0").file("lib.jar", jar).file("noise", noise).analyze();
    assert_eq!(count(&report, "nodes"), Some(3));
    assert_eq!(fate(&report, "._nodes"), ("ignored", "macOS metadata"));
    assert_eq!(fate(&report, "heap"), ("ignored", "a heap dump"));
    assert_eq!(fate(&report, "lib.jar"), ("ignored", "a Java library"));
    assert_eq!(fate(&report, "noise").0, "ignored");
}

#[cfg(unix)]
#[test]
fn links_and_sockets_in_a_folder_are_listed_and_not_followed() {
    let case = bundle().file("nodes", nodes("w", 3));
    std::os::unix::fs::symlink(case.path(), case.path().join("loop")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(case.path().join("socket")).unwrap();
    let report = case.analyze();
    assert_eq!(fate(&report, "loop"), ("ignored", "a link, which is not followed"));
    assert_eq!(fate(&report, "socket"), ("ignored", "a device, a pipe or a socket"));
}

#[test]
fn a_path_that_is_missing_or_useless_says_what_is_accepted() {
    let case = bundle().file("notes.txt", "Please look at this today.\n");
    for path in [case.path().join("missing"), case.path().into()] {
        assert!(refusal(&path, &[]).contains("whystuck reads YARN and YuniKorn"));
    }
}
