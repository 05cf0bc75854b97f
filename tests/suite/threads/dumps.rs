//! Writes HotSpot dumps from short descriptions of their threads.

use serde_json::Value;

use crate::support::{Report, bundle, stdout, whystuck};

pub const SOCKET_READ: &str = "java.net.SocketInputStream.socketRead0";
pub const PARK: &str = "sun.misc.Unsafe.park";
const READ_WRITE: &str = "java.util.concurrent.locks.ReentrantReadWriteLock";

#[derive(Clone)]
pub struct Thread {
    name: String,
    state: &'static str,
    lines: Vec<String>,
    cpu_ms_per_sec: u32,
}

/// Each line is a frame, `Class.method` with an optional `:line`, or a lock line that starts with a dash.
pub fn thread(name: &str, state: &'static str, lines: &[&str]) -> Thread {
    Thread { name: name.into(), state, lines: Vec::new(), cpu_ms_per_sec: 0 }.under(lines)
}

/// Blocked in `frame` on the monitor at `address`.
pub fn blocked(name: &str, frame: &str, address: usize) -> Thread {
    thread(name, "BLOCKED", &[frame, &format!("- waiting to lock <{address:#x}> (a demo.Monitor)")])
}

/// Parked on the `Read` or `Write` side of the read-write lock at `address`.
pub fn parked(name: &str, side: &str, address: usize, callers: &[&str]) -> Thread {
    let blocker = format!("- parking to wait for  <{address:#x}> (a {READ_WRITE}$NonfairSync)");
    thread(name, "WAITING", &[PARK, &blocker, &format!("{READ_WRITE}${side}Lock.lock")]).under(callers)
}

pub fn idle(name: &str, callers: &[&str]) -> Thread {
    thread(name, "WAITING", &[PARK, "java.util.concurrent.LinkedBlockingQueue.take"]).under(callers)
}

impl Thread {
    pub fn under(mut self, lines: &[&str]) -> Self {
        self.lines.extend(lines.iter().map(|line| match line.split_once(':') {
            _ if line.starts_with('-') => format!("\t{line}\n"),
            Some((method, number)) => format!("\tat {method}(Source.java:{number})\n"),
            None => format!("\tat {line}(Source.java:50)\n"),
        }));
        self
    }

    /// Holds the monitor at `address` in its last frame so far.
    pub fn holding(self, address: usize) -> Self {
        self.under(&[&format!("- locked <{address:#x}> (a demo.Monitor)")])
    }

    pub fn working(self) -> Self {
        Self { cpu_ms_per_sec: 300, ..self }
    }

    /// That many threads like this one, numbered.
    pub fn times(self, count: usize) -> Vec<Self> {
        (1..=count).map(|number| Self { name: format!("{}{number}", self.name), ..self.clone() }).collect()
    }
}

/// A dump of process `pid`, taken `secs` into a minute. Threads are numbered by their place.
pub fn dump_of(pid: usize, secs: u32, threads: &[Thread]) -> String {
    let mut text = format!("2026-03-05 14:07:{secs:02}\nFull thread dump OpenJDK 64-Bit Server VM (17.0.9+9):\n\n");
    let landmark = thread("Reference Handler", "RUNNABLE", &[]);
    for (place, thread) in std::iter::once(&landmark).chain(threads).enumerate() {
        let (name, cpu, age) = (&thread.name, thread.cpu_ms_per_sec * secs, 100 + secs);
        let ids = format!("tid={:#x} nid={:#x}", 0x7000 + place, pid + place);
        text += &format!("\"{name}\" #{} prio=5 cpu={cpu}.00ms elapsed={age}.00s {ids} runnable\n", place + 1);
        text += &format!("   java.lang.Thread.State: {}\n{}\n", thread.state, thread.lines.concat());
    }
    text + "JNI global refs: 15, weak refs: 0\n\n"
}

pub fn dump(secs: u32, threads: &[Thread]) -> String {
    dump_of(100, secs, threads)
}

/// Three dumps, ten seconds apart.
pub fn series(threads: &[Thread]) -> String {
    [0, 10, 20].map(|secs| dump(secs, threads)).concat()
}

pub fn analyze(text: impl AsRef<[u8]>) -> Report {
    bundle().file("dump", text).analyze()
}

/// Dumps, threads and deadlocked threads.
pub fn counts(report: &Report) -> [u64; 3] {
    ["thread_dumps", "threads", "deadlocked_threads"].map(|name| report.0["counts"][name].as_u64().unwrap())
}

/// A text field of the root cause.
pub fn root<'a>(report: &'a Report, field: &str) -> &'a str {
    report.root().and_then(|root| root[field].as_str()).unwrap_or_default()
}

pub fn known_bugs(report: &Report) -> Vec<&Value> {
    report.findings().iter().filter(|it| it["rule"] == "known-bug").map(|it| &it["subject"]["name"]).collect()
}

pub fn show(view: &str, text: &str) -> String {
    let bundle = bundle().file("dump", text);
    stdout(whystuck().args(["show", view]).arg(bundle.path()))
}
