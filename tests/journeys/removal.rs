//! Removing accounts.

use crate::audit::forge;
use crate::site::Site;

/// The id of the newest request.
fn newest(site: &Site) -> String {
    let requests = site.json("request list");
    let newest = requests.as_array().unwrap().last().unwrap();
    newest["id"].as_str().unwrap().to_owned()
}

fn approve_newest(site: &Site, token: &str) {
    let line = format!("request approve {}", newest(site));
    site.run_as(token, &line).ok();
}

#[test]
fn no_steward_alone_shrinks_the_quorum() {
    let site = Site::with_bank();
    site.run("user remove steward").stops(3, &["last steward"]);
    let bea = site.token("bea", "steward");
    site.run("user add cal --role steward").stops(4, &[]);
    approve_newest(&site, &bea);
    let cal = site.token("cal", "steward");

    // Each of the two approves the other's removal, and only one approval can be used.
    site.run("user remove bea").stops(4, &["0 of the 1"]);
    site.run(&format!("request approve {}", newest(&site)))
        .stops(3, &["own request"]);
    approve_newest(&site, &cal);
    site.run("user remove cal").stops(4, &[]);
    approve_newest(&site, &bea);
    site.ok("user remove bea");
    site.run("user remove cal").stops(4, &["0 of the 1"]);
    site.run_as(&bea, "status").stops(3, &[]);

    // Two stewards remain, until one resigns.
    site.run("policy set strict").stops(4, &[]);
    site.run_as(&cal, "user add dee --role steward")
        .stops(4, &[]);
    let cals = newest(&site);
    site.run_as(&cal, "user remove cal").ok();
    assert_eq!(
        site.json(&format!("request show {cals}"))["status"],
        "rejected"
    );
    site.ok("policy set strict");
    assert_eq!(site.json("user list").as_array().unwrap().len(), 1);
    site.ok("audit verify");
    assert!(
        site.ok("audit report")
            .contains("steward removed a steward")
    );

    forge(&site, |entries| {
        let is_removal =
            |it: &&mut serde_json::Value| it["action"] == "remove-user" && it["outcome"] == "done";
        entries.iter_mut().filter(is_removal).last().unwrap()["account"] = "bea".into();
    });
    site.run("audit verify")
        .stops(1, &["by an account that was removed", "needs a request"]);
}

#[test]
fn a_removed_account_never_comes_back() {
    let site = Site::with_bank();
    let (rae, ada) = (
        site.token("rae", "researcher"),
        site.token("ada", "auditor"),
    );
    site.run_as(&ada, "user remove rae").stops(3, &["may not"]);
    site.ok("backup data --keyring keyring");
    site.ok("user remove rae");
    site.run_as(&rae, "status").stops(3, &[]);
    site.run("user remove rae").stops(1, &["no account"]);
    site.run("token issue rae").stops(1, &["no account"]);
    site.run("user add rae --role steward")
        .stops(1, &["removed"]);

    site.ok("restore data --keyring keyring --log bank --bank new");
    site.run("token issue rae --bank new")
        .stops(1, &["no account"]);
    site.ok("audit verify --bank new");

    site.sql(
        "data",
        r#"UPDATE settings SET value = '["ada"]' WHERE name = 'removed-accounts'"#,
    );
    site.run("audit verify")
        .stops(1, &["account ada", "account rae"]);
}
