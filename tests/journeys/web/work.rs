//! A study through the API, from upload to release.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Served, text};
use crate::site::{Site, everything_under};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

fn file(name: &str, content: &str) -> Value {
    json!({"name": name, "base64": BASE64_STANDARD.encode(content)})
}

#[test]
fn a_study_goes_from_upload_to_release_and_nothing_lands_unsealed() {
    let site = Site::with_exact_bank();
    let (sam, rae) = (
        site.token("sam", "steward"),
        site.token("rae", "researcher"),
    );
    let server = Served::start(&site, "");

    let words =
        "Interviewer: What do you do?\nParticipant: I teach marzipan sculpture at a school.\n";
    let roster = format!("participant,file\n{MARKUP},quokka.txt\np2,later.txt\n");
    let upload = json!({
        "files": [file("../quokka.txt", words), file("stray.txt", words)],
        "roster": file("roster.csv", &roster),
        "consent": ["aggregate"],
    });
    let ingested = &server.job(&sam, "POST /api/v1/ingest", &upload)["result"]["ingested"];
    assert_eq!(ingested["stored_files"], 1, "{ingested}");
    assert_eq!(ingested["problems"][0]["subject"], "stray.txt");
    assert_eq!(server.get(&rae, "/api/v1/jobs").json()["items"], json!([]));
    // A running server must outlive the keys that it began with.
    site.ok("key rotate");
    let job = server
        .call(&sam, "POST /api/v1/deidentify", &json!({}))
        .json();
    // A model takes far longer to load than the server does to die.
    drop(server);
    let server = Served::start(&site, "");
    let job = server.ended(&sam, job);
    assert_eq!(job["result"]["deidentified"]["drafts"], 1, "{job}");

    let everyone = server.get(&sam, "/api/v1/participants").json();
    let path = format!("/api/v1/participants/{}", text(&everyone["items"][0]["id"]));
    let seen = &server.get(&sam, &format!("{path}/draft")).json()["digest"];
    let change = |what: &str, body: Value| server.call(&sam, &format!("POST {path}/{what}"), &body);
    let decisions = json!([{"action": "remove", "text": "marzipan", "label": "custom"}]);
    let amended = change("decisions", json!({"seen": seen, "decisions": decisions})).json();
    assert_eq!(change("undo", json!({"seen": seen})).status, 409);
    assert_eq!(change("approval", json!({"seen": seen})).status, 409);
    change("approval", json!({"seen": amended["digest"]})).json();
    let job = server.call(&sam, "POST /api/v1/build", &json!({})).json();
    drop(server);
    let server = Served::start(&site, "");
    assert_eq!(server.ended(&sam, job)["state"], "done");

    let task = format!(
        "name = 'work'\n[[questions]]\nid = 'place'\ntext = 'Where {MARKUP}?'\noptions = ['=1+1', 'a school']"
    );
    server
        .call(&sam, "POST /api/v1/tasks", &json!({"toml": task}))
        .json();
    let (server, release) = query_across_restarts(&site, server, &rae);
    let release = format!("/releases/{}", text(&release["id"]));
    let csv = server.get(&rae, &format!("/api/v1{release}/csv")).text;
    assert!(csv.contains(",'=1+1,"), "{csv}");
    for page in ["/interviews", "/catalogue", &release] {
        let page = server.get(&sam, page).text;
        assert!(
            page.contains("&lt;img src=x") && !page.contains(MARKUP),
            "{page}"
        );
    }

    let first = server.get(&sam, "/api/v1/accounts?limit=2").json();
    let last = server
        .get(&sam, &format!("/api/v1/accounts?offset={}", first["next"]))
        .json();
    assert_eq!(
        (last["items"].as_array().unwrap().len(), &last["next"]),
        (1, &Value::Null)
    );
    let log = server
        .get(&sam, "/api/v1/log?limit=1&account=rae&action=")
        .json();
    assert_eq!(log["entries"][0]["account"], "rae");
    assert!(log["older"].is_u64());

    assert!(server.get(&sam, "/audit").text.contains("The log verifies"));
    assert!(
        server
            .get(&sam, "/api/v1/log/report")
            .text
            .contains("Audit report")
    );
    site.write("bundle.jsonl", server.get(&sam, "/api/v1/log/bundle").text);
    site.ok("audit verify bundle.jsonl");

    let on_disk = everything_under(&site.path(""));
    assert!(!on_disk.contains("marzipan") && !on_disk.contains("quokka.txt"));
}

/// The server dies during a fresh query, and then between its release and the end of its job.
fn query_across_restarts(site: &Site, server: Served, rae: &str) -> (Served, Value) {
    let queue = || {
        site.sql(
            "data",
            "SELECT value FROM settings WHERE name = 'queued-jobs'",
        )
        .remove(0)
    };
    let fresh = json!({"task": "work", "fresh": true});
    let job = server.call(rae, "POST /api/v1/queries", &fresh).json();
    let begun = std::iter::repeat_with(queue).find(|it| !it.contains(r#""began":null"#));
    drop(server);
    let first = Served::start(site, "").ended(rae, job.clone());
    assert_eq!(
        first["progress"],
        Value::Null,
        "a researcher learns no count"
    );
    assert_eq!(queue(), "[]");

    let put_back = format!(
        "UPDATE settings SET value = '{}' WHERE name = 'queued-jobs'",
        begun.unwrap()
    );
    site.sql("data", &put_back);
    let server = Served::start(site, "");
    let (first, again) = (&first["result"], server.ended(rae, job)["result"].take());
    assert_eq!(
        (&first["replayed"], &again["replayed"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(site.sql("data", "SELECT id FROM charges").len(), 1);
    (server, first["release"].clone())
}
