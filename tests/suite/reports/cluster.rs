//! A small Capacity Scheduler cluster in which one queue's ApplicationMaster share holds applications back.

use serde_json::{Value, json};

use crate::support::{Bundle, bundle};

const STARTED_MS: i64 = 1_790_000_000_000;
const NOW_MS: i64 = STARTED_MS + 3_600_000;
const NODE_MB: i64 = 32_768;
const MASTER_MB: i64 = 4096;
const RUNNING: i64 = 2;

pub struct Cluster<'a> {
    pub queue: &'a str,
    pub user: &'a str,
    pub job: &'a str,
    pub waiting: i64,
    pub unhealthy: i64,
    pub master_share: f64,
}

impl Default for Cluster<'_> {
    fn default() -> Self {
        Self { queue: "etl", user: "airflow", job: "export", waiting: 7, unhealthy: 0, master_share: 0.0625 }
    }
}

pub fn application_id(number: i64) -> String {
    format!("application_{STARTED_MS}_{number:04}")
}

fn amount(memory: i64, vcores: i64) -> Value {
    json!({ "memory": memory, "vCores": vcores })
}

impl Cluster<'_> {
    pub fn bundle(&self) -> Bundle {
        let nodes: Vec<_> = (0..4 + self.unhealthy).map(node).collect();
        let applications: Vec<_> = (1..=RUNNING + self.waiting).map(|number| self.application(number)).collect();
        bundle()
            .file("scheduler.json", self.scheduler().to_string())
            .file("nodes.json", format!("{:#}", json!({ "nodes": { "node": nodes } })))
            .file("apps.json", format!("{:#}", json!({ "apps": { "app": applications } })))
            .file("capacity-scheduler.xml", self.configuration())
    }

    fn master_limit(&self) -> i64 {
        (self.master_share * (4 * NODE_MB) as f64) as i64
    }

    fn scheduler(&self) -> Value {
        let (all, used) = (amount(4 * NODE_MB, 64), amount(RUNNING * MASTER_MB, RUNNING));
        let limit = amount(self.master_limit(), 1);
        let capacities = json!({ "queueCapacitiesByPartition": [{
            "partitionName": "", "capacity": 100, "maxCapacity": 100, "absoluteCapacity": 100,
            "absoluteMaxCapacity": 100, "maxAMLimitPercentage": self.master_share * 100.0,
            "effectiveMinResource": all, "effectiveMaxResource": all,
        }] });
        let resources = json!({ "resourceUsagesByPartition": [{
            "partitionName": "", "used": used, "reserved": amount(0, 0), "pending": amount(0, 0),
            "amUsed": used, "amLimit": limit, "userAmLimit": limit,
        }] });
        let leaf = json!({
            "type": "capacitySchedulerLeafQueueInfo", "queueName": self.queue, "queuePath": format!("root.{}", self.queue),
            "state": "RUNNING", "numApplications": RUNNING + self.waiting, "numActiveApplications": RUNNING,
            "numPendingApplications": self.waiting, "userLimit": 100, "userLimitFactor": 1, "nodeLabels": ["*"],
            "AMResourceLimit": limit, "usedAMResource": used, "userAMResourceLimit": limit,
            "capacities": capacities, "resources": resources,
        });
        json!({ "scheduler": { "schedulerInfo": {
            "type": "capacityScheduler", "queueName": "root", "queuePath": "root", "capacities": capacities,
            "queues": { "queue": [leaf] },
        } } })
    }

    fn application(&self, number: i64) -> Value {
        let is_running = number <= RUNNING;
        let limit = self.master_limit();
        let diagnostics = format!(
            "Application is added to the scheduler and is not yet activated. Queue's AM resource limit exceeded.  \
             Details : AM Partition = <DEFAULT_PARTITION>; AM Resource Request = <memory:{MASTER_MB}, vCores:1>; \
             Queue Resource Limit for AM = <memory:{limit}, vCores:1>; "
        );
        let ask = json!({ "resourceName": "*", "numContainers": 1, "capability": amount(MASTER_MB, 1) });
        json!({
            "id": application_id(number), "user": self.user, "name": self.job, "queue": format!("root.{}", self.queue),
            "state": if is_running { "RUNNING" } else { "ACCEPTED" }, "finalStatus": "UNDEFINED",
            "diagnostics": if is_running { "" } else { &diagnostics },
            "startedTime": NOW_MS - 2_580_000, "finishedTime": 0, "elapsedTime": 2_580_000,
            "allocatedMB": if is_running { MASTER_MB } else { 0 }, "allocatedVCores": i64::from(is_running),
            "runningContainers": i64::from(is_running), "resourceRequests": if is_running { vec![] } else { vec![ask] },
        })
    }

    fn configuration(&self) -> String {
        let queue = self.queue.replace('&', "&amp;").replace('<', "&lt;");
        let properties = [
            ("root.queues".to_owned(), queue.clone()),
            (format!("root.{queue}.capacity"), "100".into()),
            (format!("root.{queue}.maximum-am-resource-percent"), self.master_share.to_string()),
        ];
        let properties = properties.map(|(name, value)| {
            format!("<property>\n<name>yarn.scheduler.capacity.{name}</name>\n<value>{value}</value>\n</property>\n")
        });
        format!("<configuration>\n{}</configuration>\n", properties.concat())
    }
}

fn node(number: i64) -> Value {
    let containers = if number == 0 { RUNNING } else { 0 };
    json!({
        "id": format!("worker-{number:02}:8041"), "nodeHostName": format!("worker-{number:02}"),
        "state": if number < 4 { "RUNNING" } else { "UNHEALTHY" },
        "healthReport": if number < 4 { "" } else { "1/1 local-dirs usable space is below configured utilization" },
        "lastHealthUpdate": NOW_MS, "numContainers": containers, "totalResource": amount(NODE_MB, 16),
        "usedResource": amount(containers * MASTER_MB, containers),
        "availableResource": amount(NODE_MB - containers * MASTER_MB, 16 - containers),
    })
}

/// A dump in which two threads, one of them named `name`, wait for each other's monitor.
pub fn deadlock(name: &str) -> String {
    let thread = |name: &str, id: u8, wants: u8, holds: u8| {
        format!(
            "\"{name}\" #{id} prio=5 os_prio=0 tid=0x00007f{id} nid=0x{id} waiting for monitor entry [0x00007e{id}]\n   \
             java.lang.Thread.State: BLOCKED (on object monitor)\n\tat example.Ledger.move(Ledger.java:{id})\n\
             \t- waiting to lock <0x00000000c000000{wants}> (a example.Account)\n\
             \t- locked <0x00000000c000000{holds}> (a example.Account)\n\tat java.lang.Thread.run(Thread.java:750)\n\n"
        )
    };
    let head = "Full thread dump OpenJDK 64-Bit Server VM (25.402-b06 mixed mode):\n\n";
    format!("{head}{}{}JNI global references: 12\n", thread(name, 11, 1, 2), thread("worker", 12, 2, 1))
}
