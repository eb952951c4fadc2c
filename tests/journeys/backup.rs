//! Backups, and restores that forget neither a withdrawal nor a charge.

use std::fs;

use serde_json::json;

use crate::site::{Site, everything_under};

#[test]
fn a_restore_brings_back_neither_a_withdrawn_person_nor_spent_budget() {
    let site = Site::with_exact_bank().built();
    let rae = site.token("rae", "researcher");
    site.ok("audit export too-early.jsonl");
    site.ok("backup data/monday --keyring keys/monday");

    // The query pauses when everyone has answered, and p1 withdraws before it is released.
    let query = site.paused_after(2, "query work --where cohort=teacher --format json");
    site.ok("withdraw p1 --yes");
    let first = query.resume().json();
    assert_eq!(first["tables"][0]["cells"][0]["count"], 1);
    site.ok("consent set p3 --expires 2999-01-01");
    site.ok("token revoke rae");
    let ann = site.token("ann", "auditor");
    site.write("kept.txt", site.ok("audit checkpoint"));
    site.ok("audit export newest.jsonl");

    for (folder, log) in [("a", "newest.jsonl --log too-early.jsonl"), ("b", "bank")] {
        let there = |line: &str| format!("{line} --bank {folder}");
        let restored = site.json(&there(&format!(
            "restore data/monday --keyring keys/monday --log {log}"
        )));
        assert_eq!(
            (&restored["erased_again"], &restored["held"]),
            (&json!(1), &json!([]))
        );
        site.run(&there("consent show p1")).stops(3, &["withdrawn"]);
        assert_eq!(
            site.json(&there("consent show p3"))["expires"],
            "2999-01-01"
        );
        assert_eq!(site.json(&there("status"))["budget"]["spent"], 1_000.0);
        assert_eq!(
            site.json(&there("query work --where cohort=teacher")),
            first
        );
        site.run_as(&rae, &there("status")).stops(3, &[]);
        site.run_as(&ann, &there("audit verify --since kept.txt"))
            .ok();
    }

    let restored =
        site.json("restore data/monday --keyring keys/monday --log too-early.jsonl --bank c");
    assert_eq!(restored["held"].as_array().unwrap().len(), 1);
    site.run("query work --bank c").stops(3, &["--accept-risk"]);
    assert!(site.ok("status --bank c").contains("--accept-risk"));
    site.run_as(&rae, "restore --accept-risk fine --bank c")
        .stops(3, &[]);
    site.ok("restore --accept-risk <b>none-withdrew --bank c");
    site.ok("query work --bank c");
    let report = site.ok("audit report --bank c");
    assert!(
        report.contains("&lt;b&gt;none-withdrew") && report.contains("accepted that a restore")
    );
}

#[test]
fn an_older_data_backup_beside_a_newer_keyring_cannot_yield_the_withdrawn() {
    let site = Site::with_sealed();
    let id = site.id_of("p1");
    site.ok("backup data/monday");
    assert!(
        !site
            .read("data/monday")
            .windows(16)
            .any(|bytes| bytes == b"participant_keys")
    );
    site.ok("withdraw p1 --yes");
    site.ok("key rotate");
    site.ok("backup --keyring keys/friday");

    // On a new machine, with nothing but the two files and the recovery key.
    fs::rename(site.key_file("recovery.key"), site.path("safe.key")).unwrap();
    for lost in ["bank", "home"] {
        fs::remove_dir_all(site.path(lost)).unwrap();
    }
    let restore = "restore data/monday --keyring keys/friday";
    site.run(restore).stops(1, &["--recovery-key"]);
    site.ok(&format!("{restore} --recovery-key safe.key"));
    assert!(!site.state().concat().contains(&id));
    site.run("consent show p1").stops(3, &["withdrawn"]);
    assert_eq!(site.json("check")["sound_items"], 4);
    site.ok("audit verify");
}

#[test]
fn a_backup_taken_in_the_middle_of_an_ingest_is_whole() {
    let site = Site::with_bank();
    // Its keys are stored, its data is not, and it holds the write lock.
    let ingest = site.paused_after(2, "ingest in --roster roster.csv --consent aggregate");
    std::thread::scope(|scope| {
        let backup = scope.spawn(|| site.ok("backup data/now --keyring keys/now"));
        ingest.resume().ok();
        backup.join().unwrap();
    });
    site.ok("restore data/now --keyring keys/now --bank again");
    assert_eq!(site.json("check --bank again")["sound_items"], 6);
}

#[test]
fn a_wrong_file_is_named_and_restores_nothing() {
    let (site, other) = (Site::with_bank(), Site::with_bank());
    site.ok("backup data --keyring keyring");
    site.run("backup data").stops(1, &["exists already"]);
    other.ok("backup --keyring keyring");
    site.write("strange-keyring", other.read("keyring"));
    site.write("strange-log", other.ok("audit export"));
    site.write("cut", &site.read("data")[..5_000]);
    for (arguments, cause) in [
        ("keyring --keyring data", "keyring: is not a backup"),
        ("cut --keyring keyring", "cut: is not a backup"),
        ("missing --keyring keyring", "missing"),
        (
            "data --keyring strange-keyring",
            "strange-keyring: is not the keyring",
        ),
        (
            "data --keyring keyring --log strange-log",
            "strange-log: wrong key",
        ),
    ] {
        site.run(&format!("restore {arguments} --bank new"))
            .stops(1, &[cause]);
        assert_eq!(everything_under(&site.path("new")), "");
    }
    site.run("restore data --keyring keyring")
        .stops(1, &["already a bank"]);
}
