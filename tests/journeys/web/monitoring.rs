//! The server's logs and metrics. `.ci/checks/monitoring.sh` gives the metrics to a real parser.

use std::fs::{self, File};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Served, text};
use crate::site::Site;

#[test]
fn logs_and_metrics_hold_nothing_that_anyone_sent() {
    let site = Site::with_bank();
    let [steward, monitor] =
        [("quillon", "steward"), ("vesper", "auditor")].map(|(name, role)| site.token(name, role));
    let mut command = site.command("serve --listen 127.0.0.1:0");
    // The level at which dependencies would say the most.
    command.env("AGENTBANK_LOG", "trace");
    command.stderr(File::create(site.path("stderr")).unwrap());
    let server = Served::spawn(command);

    let content = BASE64_STANDARD.encode("Participant: I am Odile Brackwater.");
    let upload = json!({
        "files": [{"name": "zarnowiec.txt", "base64": content}],
        "consent": ["aggregate"],
    });
    let job = server.job(&steward, "POST /api/v1/ingest", &upload);
    assert_eq!(job["state"], "done", "{job}");
    let people = server.get(&steward, "/api/v1/participants").json();
    let id = text(&people["items"][0]["id"]);
    let stopped = server.job(
        &steward,
        "POST /api/v1/queries",
        &json!({"task": "brackwater"}),
    );
    assert!(text(&stopped["stop"]["message"]).contains("brackwater"));
    for line in [
        "GET /api/v1/participants/zarnowiec/draft",
        &format!("GET /api/v1/participants/{id}/draft"),
        "GET /api/v1/log?participant=zarnowiec",
        "GET /odile?brackwater",
        "POST /healthz",
    ] {
        server.call(&steward, line, &Value::Null);
    }
    server.get("abk_brackwater", "/api/v1/status");

    let scrapes = [(); 3].map(|()| server.get(&monitor, "/metrics").text);
    let metrics = &scrapes[2];
    for expected in [
        r#"agentbank_http_requests_total{method="GET",route="/api/v1/participants/{participant}/draft",status="404"} 2"#,
        r#"agentbank_http_requests_total{method="GET",route="unmatched",status="404"} 1"#,
        r#"agentbank_http_request_duration_seconds_count{method="GET",route="/metrics"} 2"#,
        r#"agentbank_jobs_total{kind="ingest",outcome="done"} 1"#,
        r#"agentbank_jobs_total{kind="query",outcome="invalid"} 1"#,
        r#"agentbank_jobs_unfinished{kind="query"} 0"#,
        "agentbank_http_requests_under_way 1",
        "agentbank_budget_ceiling_rho 2.0",
    ] {
        assert!(
            metrics.lines().any(|line| line == expected),
            "{expected} not in {metrics}"
        );
    }
    drop(server);

    let logged = fs::read_to_string(site.path("stderr")).unwrap();
    let events = logged
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    let events: Vec<Value> = events.collect();
    let is_own = |event: &Value| ["started", "request", "job"].contains(&text(&event["message"]));
    assert!(events.iter().all(is_own), "{logged}");
    assert!(events.iter().any(|event| event["status"] == 401));
    assert!(events.iter().any(|event| event["kind"] == "ingest"));
    let everything = [logged.as_str(), metrics].concat().to_lowercase();
    let planted = ["odile", "brackwater", "zarnowiec", "quillon", "abk_"];
    for secret in planted.into_iter().chain([id, text(&job["id"])]) {
        assert!(!everything.contains(secret), "{secret} in {everything}");
    }

    let log = site.log();
    let readings = log.iter().filter(|it| it["action"] == "read-metrics");
    let [reading] = readings.collect::<Vec<_>>()[..] else {
        panic!("three scrapes must leave one entry");
    };
    let size = reading["index"].as_u64().unwrap() + 1;
    assert!(metrics.contains(&format!("\nagentbank_log_entries {size}.0\n")));
}
