//! The auditor's workplace. Nothing here can reach a transcript.

use agentbank::bank::{LogFilter, LoggedEntry, Session, Trusted};
use agentbank::domain::{Action, Outcome};
use maud::{Markup, html};
use serde_json::Value;

use super::parts::{form, further, moment, questions, sentence, table};
use super::{Content, releases, requests};
use crate::present::{log, release};
use crate::web::api::{LogQuery, Verification, verdict};
use crate::web::reply::Answer;
use crate::web::route::Call;

pub(super) fn page(session: &Session, _: &Call) -> Answer<Content> {
    let verification = verdict(session, &Trusted::default())?;
    let mut refused = LogFilter::default();
    refused.outcome = Some(Outcome::Refused);
    // A damaged log must still get its verdict shown.
    let refusals = session.log_page(&refused, None, 5);
    let body = html! {
        @match &verification {
            Verification::Verified(verified) => {
                section.verdict.good {
                    h2 { "✓ The log verifies" }
                    p { "All " (verified.entries) " entries match the bank's signature, and so do " (verified.receipts) " enclave receipts." }
                    p { "Whoever holds the bank's key could still have rewritten all of it. Only a checkpoint that you kept can rule that out." }
                }
            }
            Verification::Fault(fault) => {
                section.verdict.bad { h2 { "✕ The log does not verify" } p { (sentence(fault)) } }
            }
        }
        div.columns {
            section.card {
                h2 { "Check against your last visit" }
                (form("POST /log/verification", "verified", html! {
                    label { "The checkpoint that you kept" input type="file" name="checkpoint" data-as="text" required; }
                    label { "The log's public key, if you kept it" input name="log_key" autocomplete="off"; }
                    button { "Check" }
                }))
            }
            section.card {
                h2 { "Take away" }
                div.row {
                    a.button.primary href="/api/v1/log/checkpoint" { "Today's checkpoint" }
                    a.button href="/api/v1/log/report" { "Audit report" }
                    a.button href="/api/v1/log/bundle" { "The whole log" }
                }
                p.quiet { "Keep the checkpoint and this public key somewhere that the bank's operator cannot reach." }
                @if let Verification::Verified(verified) = &verification { pre { (verified.log_key) } }
            }
        }
        section.card {
            div.heading { h2 { "Latest refusals" } a href="/log?outcome=refused" { "All refusals" } }
            @match &refusals {
                Ok(page) => (entries(&page.entries, "Nothing has been refused.")),
                Err(cause) => p.notice.bad { (sentence(&cause.to_string())) },
            }
        }
    };
    Ok(("Audit".into(), body))
}

pub(super) fn log(session: &Session, call: &Call) -> Answer<Content> {
    let query: LogQuery = call.input()?;
    let (page, filter) = (query.page(session), &query.filter);
    let body = html! {
        form.card.filters method="get" {
            label { "Account" input name="account" value=[filter.account.as_ref()]; }
            label { "Participant's code" input name="participant" autocomplete="off" value=[filter.participant.as_ref()]; }
            label { "Action" select name="action" {
                option value="" { "Any" }
                @for action in Action::ALL { option value=(action) selected[filter.action == Some(*action)] { (action.phrase()) } }
            } }
            label { "Outcome" select name="outcome" {
                option value="" { "Any" }
                @for outcome in Outcome::ALL { option selected[filter.outcome == Some(*outcome)] { (outcome) } }
            } }
            label { "From" input type="date" name="from" value=[filter.from]; }
            label { "To" input type="date" name="to" value=[filter.to]; }
            button.primary { "Filter" }
        }
        @match &page {
            Ok(page) => section.card {
                @if let Some(participant) = &filter.participant {
                    form.heading method="get" action="/api/v1/log/report" {
                        h2 { "History of " (participant) }
                        button name="participant" value=(participant) { "Accounting of disclosures" }
                    }
                }
                (entries(&page.entries, "No entry matches. Try fewer filters."))
                (further(&call.uri, "before", page.older, "Older entries"))
            },
            Err(cause) => p.notice.bad { (sentence(&cause.to_string())) },
        }
    };
    Ok(("Log".into(), body))
}

/// One release, back to its approvals, policy, model and receipt.
pub(super) fn trace(session: &Session, call: &Call) -> Answer<Content> {
    let release = session.release(&call.named()?)?;
    let request = release
        .request
        .as_ref()
        .map(|id| session.request(id))
        .transpose()?;
    let mut steps = Vec::new();
    session.read_log(&LogFilter::default(), |logged| {
        let (details, action) = (&logged.entry.details, logged.entry.action);
        let of_request = release.request.is_some() && details.request == release.request;
        let is_reading = matches!(
            action,
            Action::ReadRelease | Action::ReadRequest | Action::ReadAllRequests
        );
        if !is_reading && (of_request || details.release.as_ref() == Some(&release.id)) {
            steps.push(logged);
        }
        Ok(())
    })?;
    let made = (steps.iter().map(|logged| &logged.entry))
        .find(|entry| entry.action == Action::Query && entry.outcome == Outcome::Done);
    let body = html! {
        div.columns {
            section.card {
                h2 { "The result" }
                dl {
                    (releases::facts(&release))
                    @if let Some(entry) = made {
                        dt { "Policy" } dd { code { (entry.policy) } }
                        dt { "Allowed by" } dd { (entry.rules.join(", ")) }
                    }
                }
            }
            section.card {
                h2 { "Review" }
                @if let Some(request) = &request {
                    (requests::facts(session, request))
                    @if let Some(task) = request.query().and_then(|query| query.own.as_ref()) { (questions(task)) }
                } @else { p { "The policy asked for none: a steward had published this task." } }
            }
        }
        section.card { h2 { "Step by step" } (entries(&steps, "The log has no entry for this release.")) }
        @if let Some(entry) = made {
            section.card {
                h2 { "The enclave's receipt" }
                p.quiet { "The program's own signed statement, in entry " (entry.index) ". " a href="/audit" { "Verifying the log" } " checks its signature." }
                (receipt(&serde_json::json!(entry.details.receipt)))
            }
        }
    };
    Ok((format!("Trace of “{}”", release::title(&release)), body))
}

/// A receipt is a line of JSON with a signature under it.
fn receipt(note: &Value) -> Markup {
    let line = note
        .as_str()
        .and_then(|note| note.lines().next())
        .unwrap_or_default();
    plainly(&serde_json::from_str(line).unwrap_or(Value::Null))
}

fn plainly(value: &Value) -> Markup {
    html! {
        @match value {
            Value::Object(fields) => dl { @for (name, value) in fields { dt { (name.replace('_', " ")) } dd { (plainly(value)) } } },
            Value::Array(items) => { @for item in items { div { (plainly(item)) } } }
            Value::String(text) => code { (text) },
            other => code { (other) },
        }
    }
}

fn entries(entries: &[LoggedEntry], if_none: &str) -> Markup {
    if entries.is_empty() {
        return html! { p.empty { (if_none) } };
    }
    table(
        "Log entries",
        &["Entry", "Time", "Outcome", "What happened"],
        html! {
            @for logged in entries {
                @let entry = &logged.entry;
                tr {
                    th.number scope="row" { (entry.index) }
                    td { (moment(entry.time)) }
                    td {
                        span.badge.bad[matches!(entry.outcome, Outcome::Refused | Outcome::Failed)].warn[entry.outcome == Outcome::Opened] { (entry.outcome) }
                    }
                    td {
                        (log::sentence(logged))
                        @if let Some(release) = entry.details.release.as_ref().filter(|_| entry.outcome == Outcome::Done) {
                            " " a href={ "/releases/" (release) "/trace" } { "Trace" }
                        }
                    }
                }
            }
        },
    )
}
