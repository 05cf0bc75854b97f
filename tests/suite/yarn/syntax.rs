//! The same replies give the same findings, in either syntax and with their keys in any order.

use serde_json::{Value, json};

use crate::reports::cluster::Cluster;
use crate::support::{Report, bundle};

/// As JAXB writes it: an array is a repeated element, and the type is an attribute.
fn xml(name: &str, value: &Value) -> String {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    match value {
        Value::Array(items) => items.iter().map(|item| xml(name, item)).collect(),
        Value::Object(fields) => {
            let attribute = fields.get("type").map_or(String::new(), |kind| {
                format!(r#" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:type={kind}"#)
            });
            let children: String =
                fields.iter().filter(|(key, _)| *key != "type").map(|(key, value)| xml(key, value)).collect();
            format!("<{name}{attribute}>{children}</{name}>")
        }
        Value::String(text) => format!("<{name}>{}</{name}>", escaped(text)),
        scalar => format!("<{name}>{scalar}</{name}>"),
    }
}

fn as_xml(reply: Value) -> String {
    let (root, value) = reply.as_object().unwrap().iter().next().unwrap();
    format!(r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>{}"#, xml(root, value))
}

fn with_sorted_keys(mut reply: Value) -> String {
    reply.sort_all_objects();
    format!("{reply:#}")
}

/// All but the positions of the evidence.
fn diagnosis(report: &Report) -> Value {
    let told = |finding: &Value| json!(["rule", "severity", "subject", "message", "fix"].map(|key| &finding[key]));
    json!([report.0["verdict"], report.0["counts"], report.findings().iter().map(told).collect::<Value>()])
}

#[test]
fn generated_replies_give_the_same_findings_as_json_sorted_json_and_xml() {
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..12 {
        let cluster = Cluster {
            queue: random.choice(["etl", "2026", "true"]).unwrap(),
            user: random.choice(["airflow", "1001", "r&d <ops>", "zoë"]).unwrap(),
            waiting: random.i64(0..9),
            unhealthy: random.i64(0..3),
            master_share: random.choice([0.0625, 0.125, 0.5]).unwrap(),
            ..Cluster::default()
        };
        let written = cluster.bundle();
        let analyzed = |write: fn(Value) -> String| {
            let files = ["scheduler.json", "nodes.json", "apps.json"].into_iter().fold(bundle(), |files, name| {
                let reply = serde_json::from_slice(&std::fs::read(written.path().join(name)).unwrap()).unwrap();
                files.file(name, write(reply))
            });
            diagnosis(&files.analyze())
        };
        let expected = analyzed(|reply| reply.to_string());
        assert_eq!(expected[1]["nodes"], 4 + cluster.unhealthy);
        assert_eq!(analyzed(as_xml), expected);
        assert_eq!(analyzed(with_sorted_keys), expected);
    }
}
