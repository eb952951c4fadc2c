//! Withdrawal, narrowing and expiry.

use std::collections::HashSet;

use crate::site::Site;

const INGEST: &str = "ingest in --roster roster.csv --consent aggregate";

#[test]
fn no_byte_of_the_keyring_or_its_wal_holds_a_withdrawn_key() {
    let site = Site::with_bank();
    // Enough keys to split and rebalance the keyring's pages.
    let mut roster = "participant,file\n".to_owned();
    for number in 0..60 {
        site.write(
            &format!("many/{number}.txt"),
            "Interviewer: Well?\nParticipant: Yes.\n",
        );
        roster += &format!("m{number},{number}.txt\n");
    }
    site.write("many.csv", roster);
    // An open connection keeps the write-ahead log from being folded in and deleted.
    let bystander = site.paused_after(1, "status");
    site.ok("ingest many --roster many.csv --consent aggregate");

    for code in ["m0", "m31", "m59"] {
        let sql = format!(
            "SELECT hex(wrapped) FROM participant_keys WHERE participant = '{}'",
            site.id_of(code)
        );
        let key = hex::decode(site.sql("keyring", &sql).concat()).unwrap();
        // Past the header that every age file shares.
        let pieces: HashSet<&[u8]> = key[64..].chunks_exact(32).collect();
        let traces = || {
            site.stored_bytes("keyring")
                .windows(32)
                .filter(|window| pieces.contains(window))
                .count()
        };
        assert!(traces() > 90);
        site.ok(&format!("withdraw {code} --yes"));
        assert_eq!(traces(), 0);
    }
    bystander.resume().ok();
    assert_eq!(site.json("check")["participants"], 57);
}

#[test]
fn a_withdrawal_erases_everything_and_its_receipt_says_what_it_could_not() {
    let site = Site::with_sealed();
    site.ok("deidentify");
    site.ok("review p1");
    let id = site.id_of("p1");
    site.sql(
        "data",
        &format!("INSERT INTO items VALUES ('{id}', 'a-later-kind', '', 1, 1, '', '', x'00')"),
    );
    site.run("withdraw p1").stops(2, &["--yes"]);
    site.run_as(&site.token("aud", "auditor"), "withdraw p1 --yes")
        .stops(3, &[]);

    let receipt = site.ok("withdraw P1 --yes");
    for words in [
        "AWAITS KEY ROTATION",
        "Readings by a steward: 1 (to steward)",
        "not ours to erase",
    ] {
        assert!(receipt.contains(words), "{receipt}");
    }
    assert_eq!(receipt.contains("write-ahead log"), site.server().is_some());
    let rows = format!(
        "SELECT kind FROM items WHERE participant = '{id}' UNION SELECT id FROM participants WHERE id = '{id}'"
    );
    assert_eq!(site.sql("data", &rows), [""; 0]);
    site.run("review p1").stops(3, &["withdrawn"]);
    site.run(&format!("{INGEST} --replace"))
        .stops(1, &["p1.txt", "withdrawn"]);
    assert_eq!(site.json("check")["participants"], 2);

    site.keep_public_key();
    site.write("receipt.txt", receipt.replace('\n', "\r\n"));
    site.ok("audit receipt receipt.txt --key public.txt --bank nowhere");
    site.write("receipt.txt", receipt.replace("steward: 1", "steward: 0"));
    site.run("audit receipt receipt.txt --key public.txt")
        .stops(1, &["receipt.txt", "changed"]);

    assert_eq!(site.json("key status")["erasures_awaiting_rotation"], 1);
    site.ok("key rotate");
    assert!(site.ok("withdraw p1 --yes").contains("KEYS ROTATED SINCE"));
    site.ok("audit verify");
}

#[test]
fn an_older_copy_of_either_database_does_not_bring_anyone_back() {
    let site = Site::with_sealed();
    let id = site.id_of("p2");
    let copies = ["keyring", "data"].map(|name| site.save(name));
    site.ok("withdraw p2 --yes");
    for older in copies {
        site.put_back(&older);
        site.run("consent show p2").stops(3, &["withdrawn"]);
        assert!(!site.state().concat().contains(&id));
    }
    site.ok("audit verify");
}

#[test]
fn a_withdrawal_overtakes_a_reading_and_a_batch_that_are_under_way() {
    let site = Site::with_sealed();
    site.ok("deidentify");
    let reading = site.paused_after(1, "review p1");
    site.ok("withdraw p1 --yes");
    assert_eq!(reading.resume().stops(1, &[]).stdout, "");

    site.write(
        "in/p2.txt",
        "Interviewer: And now?\nParticipant: I have retired.\n",
    );
    let ingest = site.paused_after(1, &format!("{INGEST} --replace"));
    site.ok("withdraw p2 --yes");
    ingest.resume().stops(1, &["p2.txt"]);
    assert_eq!(site.json("check")["participants"], 1);
}

#[test]
fn consent_narrows_freely_and_widens_only_on_the_record() {
    let site = Site::with_bank();
    let ingest = "ingest in --roster roster.csv --consent aggregate,individual --replace";
    site.ok(ingest);
    site.ok("consent set p1 --scopes aggregate --expires 2999-01-01");
    site.run(ingest)
        .stops(1, &["p1.txt", "aggregate until 2999-01-01"]);
    for wider in [
        "--scopes aggregate,individual",
        "--expires never",
        "--expires 2999-01-02",
    ] {
        site.run(&format!("consent set p1 {wider}"))
            .stops(1, &["--renewed"]);
    }
    site.run("consent set p1").stops(2, &["--scopes"]);
    site.ok("consent set p1 --expires never --renewed");
    let changes = site.ok("audit log --participant p1 --action change-consent");
    assert_eq!(
        changes
            .lines()
            .map(|line| line.contains("wider"))
            .collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn expiry_excludes_at_once_and_a_sweep_erases() {
    let site = Site::with_sealed();
    site.ok("consent set p3 --expires 2001-01-01");
    site.run("review p3").stops(3, &["expired"]);
    assert_eq!(
        site.json("retention list")[0]["participant"],
        site.id_of("p3")
    );
    let swept = site.json("retention sweep --yes");
    assert!(
        swept[0]["receipt"]
            .as_str()
            .unwrap()
            .contains("their consent expired")
    );
    assert_eq!(
        site.sql("keyring", "SELECT participant FROM participant_keys")
            .len(),
        2
    );
    assert_eq!(site.json("retention sweep --yes"), serde_json::json!([]));
    site.ok("audit verify");
}

#[test]
fn naming_someone_withdrawn_or_expired_is_a_logged_refusal() {
    let site = Site::with_sealed();
    site.ok("withdraw p1 --yes");
    site.ok("consent set p2 --expires 2001-01-01");
    for (code, cause) in [("p1", "withdrawn"), ("p2", "expired")] {
        for line in ["review CODE", "approve p3 CODE", "export CODE"] {
            site.run(&line.replace("CODE", code))
                .stops(3, &[code, cause]);
        }
    }
    site.run("consent set p1 --scopes aggregate").stops(3, &[]);
    site.run("ingest in/p1.txt --consent aggregate")
        .stops(1, &[]);

    let mut refusals = site.log();
    refusals.retain(|entry| entry["outcome"] == "refused");
    let actions = refusals.iter().map(|it| it["action"].as_str().unwrap());
    assert_eq!(
        actions.collect::<Vec<_>>().join(" "),
        "review approve export review approve export change-consent ingest"
    );
    assert!(
        refusals
            .iter()
            .all(|it| it["details"]["participants"][0].is_string())
    );
    let notes = site.sql("data", "SELECT note FROM log_notes").concat();
    assert!(!notes.contains("p1") && !notes.contains("p2"), "{notes}");
    site.ok("audit verify");
}
