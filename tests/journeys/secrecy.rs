//! Nothing about a participant is readable at rest, or reaches a researcher.

use crate::site::{Site, everything_under};

/// Invented. The last is an ordinary word of the transcript, which no detector would remove.
const PLANTED: [&str; 6] = [
    "zebuline",
    "quarrington",
    "oxthwaite",
    "vexmoor",
    "ylvaine",
    "marmalade",
];

#[test]
fn planted_names_are_in_no_byte_that_the_bank_writes() {
    let site = Site::with_bank();
    site.write(
        "in/Oxthwaite-interview.txt",
        "Interviewer: Who are you?\nZebuline Quarrington: I'm Zebuline. I make marmalade with my brother Ylvaine.\n",
    );
    site.write("roster.csv", "participant,file,name,cohort\nvexmoor-7,Oxthwaite-interview.txt,Zebuline Quarrington,nurse\np1,p1.txt,,\np2,p2.txt,,\np3,p3.txt,,\n");
    let site = site.built();
    assert!(site.ok("review vexmoor-7").contains("marmalade"));

    let researcher = site.token("rae", "researcher");
    let mut written = String::new();
    for line in [
        "query work --by cohort",
        "query work --format json",
        "query work --format csv",
        "status",
        "task list",
        "release list",
    ] {
        let run = site.run_as(&researcher, line);
        written += &run.stderr.to_lowercase();
        written += &run.ok().to_lowercase();
    }
    site.run_as(&researcher, "review vexmoor-7").stops(3, &[]);
    written += &site.ok("audit log --format json").to_lowercase();
    for folder in ["bank", "tmp", "home"] {
        written += &everything_under(&site.path(folder));
    }
    for database in ["data", "keyring"] {
        written += &String::from_utf8_lossy(&site.stored_bytes(database)).to_lowercase();
    }
    assert!(written.contains("age-encryption.org") && written.contains("where do you work"));
    for word in PLANTED {
        assert!(!written.contains(word), "{word} was written in the clear");
    }
}

#[test]
fn an_item_swapped_between_participants_is_noticed_and_the_rest_go_on() {
    let site = Site::with_sealed();
    site.sql(
        "data",
        "UPDATE items SET ciphertext = (SELECT ciphertext FROM items WHERE kind = 'document' ORDER BY participant LIMIT 1) \
         WHERE kind = 'document' AND participant = (SELECT MAX(id) FROM participants)",
    );
    site.run("deidentify")
        .stops(1, &["belongs to someone else"]);
    assert_eq!(site.json("status")["participants"]["drafts"], 2);
}

#[test]
fn only_the_approved_draft_becomes_an_agent() {
    let site = Site::with_sealed();
    site.ok("deidentify");
    site.run("build").stops(1, &["approved"]);
    site.ok("approve p1 p2");
    site.sql("data", &format!("UPDATE participants SET approved_draft = '{}' WHERE id = (SELECT MIN(id) FROM participants WHERE stage = 'approved')", "0".repeat(64)));
    site.run("build")
        .stops(1, &["not the one that was approved"]);
    assert_eq!(site.json("status")["participants"]["agents"], 1);
}

#[test]
fn the_sandbox_stops_every_probe_that_works_outside_it() {
    let diagnosis = Site::new().json("doctor");
    let checks = diagnosis["checks"].as_array().unwrap();
    assert!(checks.len() >= 9);
    assert!(
        checks
            .iter()
            .all(|check| check["works_outside"] == true && check["works_inside"] == false),
        "{diagnosis}"
    );
    assert_eq!(diagnosis["empty_environment"], true);
}

#[test]
fn each_batch_has_a_receipt_that_names_its_protections() {
    let log = Site::with_sealed().log();
    let batch = log
        .iter()
        .find(|entry| entry["outcome"] == "progressed")
        .unwrap();
    let statement = batch["details"]["receipt"]
        .as_str()
        .unwrap()
        .lines()
        .next()
        .unwrap();
    let statement: serde_json::Value = serde_json::from_str(statement).unwrap();
    assert_eq!(statement["protections"]["seccomp"], true);
    assert_eq!(statement["policy"], batch["policy"]);
    let binary = ring::digest::digest(
        &ring::digest::SHA256,
        &std::fs::read(env!("CARGO_BIN_EXE_agentbank")).unwrap(),
    );
    assert_eq!(statement["binary"], hex::encode(binary));
}
