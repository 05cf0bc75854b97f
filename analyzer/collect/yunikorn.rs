//! What is collected from YuniKorn.

use serde_json::Value;

use super::plan::{Page, ROUNDS, Session, is_plain};

pub const HEALTH: &str = "/ws/v1/scheduler/healthcheck";

/// Both moved in 1.7.
const STATE: [&str; 2] = ["/debug/fullstatedump", "/ws/v1/fullstatedump"];
const GOROUTINES: [&str; 2] = ["/debug/stack", "/ws/v1/stack"];

const ONCE: [Page; 3] =
    [("healthcheck.json", HEALTH), ("config.yaml", "/ws/v1/config"), ("metrics.txt", "/ws/v1/metrics")];

/// The most that one request is given by default.
const EVENTS: u64 = 10_000;

/// Returns what the user should add by hand.
pub fn collect(session: &Session) -> Vec<&'static str> {
    session.with_thread_dumps(GOROUTINES, || {
        let sample = |round: &str| {
            session.save(&format!("{round}/fullstatedump.json"), session.get_any(STATE)).problem().is_none()
        };
        sample(ROUNDS[0]);
        std::thread::sleep(session.interval);
        let has_dump = sample(ROUNDS[1]);

        let mut pages = vec![("events.json".to_owned(), newest_events(session))];
        // A dump needs every application's lock; the queues alone may still be served.
        let parts = [("usage-users", "usage/users"), ("usage-groups", "usage/groups"), ("queues", "queues")];
        for partition in partitions(session) {
            let wanted = parts.iter().filter(|(name, _)| *name != "queues" || !has_dump);
            pages.extend(wanted.map(|(name, path)| {
                (format!("{partition}-{name}.json"), format!("/ws/v1/partition/{partition}/{path}"))
            }));
        }
        let pages = pages.iter().map(|(name, path)| (name.as_str(), path.as_str()));
        session.fetch(ROUNDS[1], &pages.chain(ONCE).collect::<Vec<_>>());
    });
    vec!["the scheduler's log"]
}

fn partitions(session: &Session) -> Vec<String> {
    let listed: Vec<Value> = serde_json::from_str(&session.get("/ws/v1/partitions").body).unwrap_or_default();
    let names = listed.iter().filter_map(|partition| partition["name"].as_str()).filter(|name| is_plain(name));
    let names: std::collections::BTreeSet<_> = names.take(8).map(String::from).collect();
    if names.is_empty() { vec!["default".into()] } else { names.into_iter().collect() }
}

/// A batch begins at the oldest event unless it is told otherwise.
fn newest_events(session: &Session) -> String {
    let range: Value = serde_json::from_str(&session.get("/ws/v1/events/batch?count=1").body).unwrap_or_default();
    let [lowest, highest] = ["LowestID", "HighestID"].map(|key| range[key].as_u64().unwrap_or(0));
    format!("/ws/v1/events/batch?count={EVENTS}&start={}", lowest.max(highest.saturating_sub(EVENTS - 1)))
}
