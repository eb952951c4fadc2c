//! Making a bank in PostgreSQL, and moving one there. `.ci/checks/postgres.sh` runs these.

use std::fs;

use crate::databases::Postgres;
use crate::site::{Site, everything_under};

const TABLES: &str = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'";

/// A bank in SQLite, and the command that moves it.
fn about_to_move() -> (Site, String) {
    let mut site = Site::on(None);
    site.ok("init --codebook codebook.toml");
    let postgres = site.postgres.insert(Postgres::required());
    let migrate = format!("migrate {}", postgres.flags());
    (site, migrate)
}

fn files(site: &Site) -> Vec<String> {
    let entries = fs::read_dir(site.path("bank")).unwrap();
    entries
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn a_bank_in_sqlite_has_no_workers_and_a_bad_address_is_not_quoted() {
    let site = Site::on(None);
    site.run("init --database postgres://h/a")
        .stops(2, &["--keyring"]);
    let refused = site.run("init --database mysql://u:hunter2@h/a --keyring postgres://h/b");
    assert!(
        !refused
            .stops(1, &["postgres://USER"])
            .stderr
            .contains("hunter2")
    );
    site.ok("init");
    site.run("worker").stops(1, &["agentbank migrate"]);
    site.run("migrate").stops(2, &["--database"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_migrated_bank_is_whole_and_leaves_nothing_behind() {
    let (site, migrate) = about_to_move();
    let site = site.built();
    let (rae, ann) = (
        site.token("rae", "researcher"),
        site.token("ann", "auditor"),
    );
    let release = site.run_as(&rae, "query work --format json").json();
    site.ok("withdraw p3 --yes");
    site.write("kept.txt", site.ok("audit checkpoint"));
    let sorted = |mut rows: Vec<String>| {
        rows.sort();
        rows
    };
    let before = sorted(site.state());
    site.run_as(&rae, &migrate).stops(3, &[]);
    // A process that still has the old files open must not go on writing to them.
    let bystander = site.paused_after(1, "deidentify --again");

    assert_eq!(site.json(&migrate)["participants"], 2);
    bystander.resume().stops(1, &["has moved"]);
    assert_eq!(files(&site), ["bank.toml"]);
    assert!(site.server().is_some());
    assert_eq!(sorted(site.state()), before);
    site.run_as(&ann, "audit verify --since kept.txt").ok();
    assert_eq!(site.json("check")["participants"], 2);
    assert_eq!(
        site.run_as(&rae, "query work --format json").json(),
        release
    );
    site.run("consent show p3").stops(3, &["withdrawn"]);
    site.ok("query work --fresh");
    site.ok("key rotate");
    site.run(&migrate).stops(1, &["already"]);
    site.ok("audit verify --since kept.txt");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_migration_broken_at_any_write_leaves_one_whole_bank() {
    let mut places = Vec::new();
    for fault in ["before:fail", "after:fail", "before:crash", "after:crash"] {
        for write in 1.. {
            let (site, migrate) = about_to_move();
            site.ok("ingest in --roster roster.csv --consent aggregate");
            site.write("kept.txt", site.ok("audit checkpoint"));
            let run = site.run_with(
                &[("AGENTBANK_FAULT", &format!("{write}:{fault}"))],
                &migrate,
            );
            if !run.stderr.contains("injected fault") {
                run.ok();
                break;
            }
            assert_ne!(run.code, 0);
            site.ok("audit verify --since kept.txt");
            assert_eq!(site.json("check")["sound_items"], 6);
            places.push(site.server().is_some());
            if site.server().is_none() && fault.ends_with("fail") {
                site.ok(&migrate);
            }
            assert_eq!(
                site.server().is_none(),
                files(&site).concat().contains("sqlite")
            );
        }
    }
    assert!(places.contains(&true) && places.contains(&false));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_second_init_cannot_take_databases_that_one_is_filling() {
    let site = Site::on(Some(Postgres::required()));
    let first = site.paused_after(1, "init");
    let flags = site.postgres.as_ref().unwrap().flags();
    site.run(&format!("init --bank other {flags}"))
        .stops(1, &["another `init`"]);
    first.resume().ok();
    site.ok("check");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn another_machine_neither_cancels_nor_concludes_a_rotation() {
    for write in 1.. {
        let site = Site::with_sealed();
        assert!(site.server().is_some());
        for name in ["bank.key", "log.key", "token"] {
            let file = site.key_file(name);
            let there = site
                .path("other")
                .join(file.strip_prefix(site.path("home")).unwrap());
            site.write(there.to_str().unwrap(), fs::read(file).unwrap());
        }
        let run = site.run_with(
            &[("AGENTBANK_FAULT", &format!("{write}:after:crash"))],
            "key rotate",
        );
        if run.code == 0 {
            assert!(write > 5);
            break;
        }
        site.run_with(&[("AGENTBANK_HOME", "other")], "token list")
            .ok();
        assert_eq!(site.json("check")["sound_items"], 6);
        let failed = site.json("audit log --action rotate-keys --outcome failed");
        assert_eq!(failed, serde_json::json!([]));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_log_that_does_not_verify_is_not_moved() {
    let (site, migrate) = about_to_move();
    site.token("rae", "researcher");
    site.sql(
        "data",
        "UPDATE log SET entry = replace(entry, 'rae', 'ray')",
    );
    site.run(&migrate).stops(1, &["does not verify"]);
    for database in ["data", "keyring"] {
        assert_eq!(
            site.postgres.as_ref().unwrap().sql(database, TABLES),
            [""; 0]
        );
    }
    site.ok("status");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn init_takes_two_empty_databases_and_keeps_their_password_out_of_the_bank() {
    let (site, postgres) = (Site::on(None), Postgres::required());
    let [data, keyring, used] = ["data", "keyring", "used"].map(|name| postgres.url(name));
    postgres.sql("used", "CREATE TABLE theirs (id BIGINT)");
    let init = |data: &str, keyring: &str| {
        site.run(&format!("init --database {data} --keyring {keyring}"))
    };
    init(&data, &format!("{data}?application_name=other")).stops(1, &["a database each"]);
    init(&data, &used).stops(1, &["_used", "not empty"]);
    init(&format!("{data}_missing"), &keyring).stops(1, &["_missing", "createdb"]);
    assert_eq!(postgres.sql("used", TABLES), ["theirs"]);

    // The server asks this one user for a password, and it owns its databases but is no superuser.
    postgres.administer(
        "DROP ROLE IF EXISTS guarded; CREATE ROLE guarded LOGIN PASSWORD 'sesame/#@ +é'",
    );
    let as_guarded = |url: &str, password: &str| {
        let name = url.rsplit('/').next().unwrap();
        postgres.administer(&format!("ALTER DATABASE {name} OWNER TO guarded"));
        format!(
            "postgres://guarded:{password}@{}",
            url.split_once('@').unwrap().1
        )
    };
    let wrong = init(
        &as_guarded(&data, "sesame"),
        &as_guarded(&keyring, "sesame"),
    );
    assert!(!wrong.stops(1, &["PGPASSWORD"]).stderr.contains("sesame"));
    let right = "sesame%2F%23%40%20+%C3%A9";
    let made = init(&as_guarded(&data, right), &as_guarded(&keyring, right)).ok();
    assert!(!(made + &everything_under(&site.path("bank"))).contains("sesame"));
    site.ok("ingest in --roster roster.csv --consent aggregate");
    site.ok("withdraw p1 --yes");
    site.worker("unprivileged").stop();
    site.ok("audit verify");
}
