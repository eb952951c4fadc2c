//! Signing in, and what is turned away at the door.

use serde_json::{Value, json};

use super::{Served, text};
use crate::site::Site;

const SIGN_IN: &str = "POST /api/v1/sign-in";

#[test]
fn an_invitation_works_once_and_is_revoked_with_the_tokens() {
    let site = Site::with_bank();
    site.token("ada", "auditor");
    let invite = || {
        site.ok("invite ada")
            .trim()
            .split_once('#')
            .unwrap()
            .1
            .to_owned()
    };
    let (code, spare) = (invite(), invite());
    let server = Served::start(&site, "");
    let accept = |code: &str| server.send("POST /api/v1/invitation", &[], &json!({"code": code}));

    assert_eq!(
        server.get(&code, "/audit").status,
        401,
        "an invitation is no token"
    );
    let welcome = accept(&code).json();
    let token = text(&welcome["token"]);
    assert_eq!(server.get(token, "/audit").status, 200);
    assert_eq!(accept(&code).status, 401);
    assert_eq!(accept(token).status, 401, "a token is no invitation");

    site.ok("token revoke ada");
    assert_eq!(
        (accept(&spare).status, server.get(token, "/audit").status),
        (401, 401)
    );
    site.token("sam", "steward");
    site.run("invite sam").stops(3, &["another steward"]);
}

#[test]
fn a_cookie_serves_only_our_own_pages_and_ends_with_its_token() {
    let site = Site::with_bank();
    let token = json!({"token": site.token("ada", "auditor")});
    let server = Served::start(&site, "");
    let sign_in = || {
        let reply = server.send(SIGN_IN, &[], &token);
        let (cookie, flags) = reply.header("set-cookie").split_once(';').unwrap();
        assert_eq!(flags, " Path=/; Max-Age=28800; HttpOnly; SameSite=Strict");
        assert!(!cookie.contains(text(&token["token"])));
        cookie.to_owned()
    };
    let page = |cookie: &str| server.send("GET /log", &[("cookie", cookie)], &Value::Null);
    let cookie = sign_in();
    let csrf = page(&cookie)
        .text
        .split_once(r#"name="csrf" content=""#)
        .unwrap()
        .1[..64]
        .to_owned();
    let sign_out = |extra: &[(&str, &str)]| {
        let headers = [&[("cookie", cookie.as_str())], extra].concat();
        server
            .send("POST /api/v1/sign-out", &headers, &json!({}))
            .status
    };
    let proof = ("x-csrf-token", csrf.as_str());
    assert_eq!(sign_out(&[]), 403);
    assert_eq!(sign_out(&[("x-csrf-token", "wrong")]), 403);
    assert_eq!(sign_out(&[proof, ("origin", "https://other.invalid")]), 403);
    assert_eq!(sign_out(&[proof, ("sec-fetch-site", "same-site")]), 403);
    assert_eq!(sign_out(&[proof, ("host", "other.invalid")]), 421);
    assert_eq!(
        server
            .send(SIGN_IN, &[("content-type", "text/plain")], &token)
            .status,
        415
    );
    assert_eq!(sign_out(&[proof, ("origin", &server.url)]), 200);
    assert_eq!(page(&cookie).status, 401);

    let cookie = sign_in();
    assert_eq!(page(&cookie).status, 200);
    site.ok("token revoke ada");
    assert_eq!(page(&cookie).status, 401);
}

#[test]
fn floods_neither_fill_the_log_nor_lock_anyone_out() {
    let site = Site::with_bank();
    let (ada, bo) = (site.token("ada", "auditor"), site.token("bo", "auditor"));
    let server = Served::start(&site, "--requests-per-minute 3");
    for _ in 0..30 {
        assert_eq!(server.get("wrong", "/api/v1/status").status, 401);
        assert_eq!(
            server.send(SIGN_IN, &[], &json!({"token": "wrong"})).status,
            401
        );
    }
    let failures = site
        .log()
        .into_iter()
        .filter(|entry| entry["action"] == "sign-in");
    assert_eq!(failures.count(), 10);
    let statuses =
        [&ada, &ada, &ada, &ada, &bo].map(|token| server.get(token, "/api/v1/status").status);
    assert_eq!(statuses, [200, 200, 200, 429, 200]);

    let summaries = || {
        let entries = site.log().into_iter();
        let summaries = entries.filter(|entry| entry["action"] == "exceed-limits");
        Vec::from_iter(
            summaries.map(|entry| (entry["account"].clone(), text(&entry["note"]).to_owned())),
        )
    };
    // A slow machine may spread the flood over several summaries.
    let counted = |account: Value, words: &str| -> u32 {
        let notes = summaries()
            .into_iter()
            .filter(|it| it.0 == account && it.1.contains(words));
        notes
            .map(|(_, note)| note.split(' ').nth(6).unwrap().parse::<u32>().unwrap())
            .sum()
    };
    let is_all_told = (0..120).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(500));
        counted(Value::Null, "failed sign-in") == 50 && counted(json!("ada"), "rate limit") == 1
    });
    assert!(is_all_told && summaries().len() <= 6, "{:?}", summaries());
    site.ok("audit verify");

    let large = [("content-length", "1048577")];
    assert_eq!(
        server
            .send(SIGN_IN, &large, &json!("x".repeat(1_048_575)))
            .status,
        413
    );
    assert_eq!(server.send("GET /healthz", &[], &Value::Null).text, "ok\n");
}

#[test]
fn pages_that_share_a_commit_each_have_their_entry_or_are_not_shown() {
    let site = Site::with_bank();
    let token = site.token("ada", "auditor");
    let mut serve = site.command("serve --listen 127.0.0.1:0");
    serve.env("AGENTBANK_LOG", "off");
    let server = Served::spawn(serve);
    let crowd = |status: u16| {
        let visit = || assert_eq!(server.get(&token, "/catalogue").status, status);
        std::thread::scope(|scope| {
            for _ in 0..10 {
                scope.spawn(|| (0..5).for_each(|_| visit()));
            }
        });
    };
    crowd(200);
    let count = "SELECT CAST(COUNT(*) AS TEXT) FROM log WHERE entry LIKE '%read-catalogue%'";
    assert_eq!(site.sql("data", count), ["50"]);
    site.ok("audit verify");
    site.sql("data", "ALTER TABLE log RENAME TO elsewhere");
    crowd(500);
}

/// `.ci/checks/web.sh` signs in through a real provider.
#[test]
fn an_identity_is_linked_to_one_account_and_never_to_another_stewards() {
    let site = Site::with_bank();
    let (ada, _) = (site.token("ada", "auditor"), site.token("sam", "steward"));
    let link = |rest: &str| format!("sso link {rest} --issuer https://login.invalid");
    site.ok(&link("ada --email Ada@example.edu"));
    site.run(&link("steward --email ada@EXAMPLE.edu"))
        .stops(1, &["linked to ada"]);
    site.run(&link("sam --subject s1"))
        .stops(3, &["another steward"]);
    site.run_as(&ada, &link("ada --subject a1"))
        .stops(3, &["may not"]);
    site.ok(&link("steward --subject s1"));
    assert_eq!(site.json("sso list").as_array().unwrap().len(), 2);
    assert!(
        site.ok("audit log --action link-identity")
            .contains("Ada@example.edu")
    );
    site.ok("token revoke ada");
    site.ok("sso unlink steward");
    assert_eq!(site.json("sso list"), json!([]));
    site.ok("audit verify");
}
