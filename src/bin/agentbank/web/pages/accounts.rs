//! Accounts, their quotas, and the bank's budget.

use agentbank::bank::{Allowance, IdentityLink, Session};
use agentbank::domain::{Account, Action, Role};
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Content;
use super::parts::{budget, form, table};
use crate::web::reply::Answer;
use crate::web::route::Call;

/// How an account can be signed in to.
struct Ways {
    has_access: bool,
    has_sso: bool,
    is_linked: bool,
}

pub(super) fn page(session: &Session, call: &Call) -> Answer<Content> {
    let (accounts, allowances, tokens) =
        (session.users()?, session.allowances()?, session.tokens()?);
    let (spending, declared) = (session.status()?.budget, session.catalogue()?.declared_size);
    let (links, has_sso) = (session.identity_links()?, call.app.sso.is_some());
    let rows = html! {
        @for account in &accounts {
            @let has_access = tokens.iter().any(|token| token.account == account.name && !token.expired);
            @let allowance = allowances.iter().find(|it| it.account == account.name);
            @let own: Vec<_> = links.iter().filter(|it| it.account == account.name).collect();
            tr {
                th scope="row" { (account.name) }
                td { (account.role) }
                td {
                    @if !has_access { span.badge.bad { "No access" } }
                    @else if allowance.is_some_and(|it| !it.agreed) { span.badge.warn { "Agreement not accepted" } }
                    @else { span.badge.good { "Active" } }
                    @for link in &own { (linked(link)) }
                }
                td { @if let Some(Allowance { spent, quota: Some(quota), .. }) = allowance { "ρ " (spent) " of " (quota) } @else { "–" } }
                td { @if session.may(Action::IssueToken) { (manage(session, account, Ways { has_access, has_sso, is_linked: !own.is_empty() })) } @else { "–" } }
            }
        }
    };
    let body = html! {
        section #accounts.card data-refreshed {
            h2 { "Who has access" }
            (table("Accounts", &["Name", "Role", "State", "Quota used", "Change"], rows))
        }
        div.columns {
            @if session.may(Action::AddUser) {
                section.card {
                    h2 { "Add someone" }
                    (form("POST /accounts", "added", html! {
                        label { "Name, with no spaces" input name="name" required autocomplete="off"; }
                        label { "Role"
                            select name="role" {
                                option value="researcher" { "Researcher: asks the agents" }
                                option value="auditor" { "Auditor: reads the log" }
                                option value="steward" { "Steward: reads transcripts" }
                            }
                        }
                        button.primary { "Add the account" }
                    }))
                }
            }
            section.card {
                h2 { "Privacy budget" }
                (budget("The bank", spending.spent, spending.ceiling))
                p.quiet { "Each new result spends some, and it never comes back. Stored results stay free to read." }
                @if session.may(Action::DeclareSize) {
                    (form("PUT /declared-size", "reload", html! {
                        label { "Size that researchers are told"
                            span.quiet { "A round number, for their error estimates. They never learn the exact one." }
                            input type="number" name="size" min="1" required value=[declared];
                        }
                        button { "Declare" }
                    }))
                }
            }
        }
    };
    Ok(("Accounts and budget".into(), body))
}

fn linked(link: &IdentityLink) -> Markup {
    html! {
        div.quiet {
            "Single sign-on as " (link.identity)
            @if let Some(day) = link.expires { ", if first used by " time { (day) } }
        }
    }
}

fn manage(session: &Session, account: &Account, ways: Ways) -> Markup {
    let name = utf8_percent_encode(account.name.as_str(), NON_ALPHANUMERIC);
    html! {
        details {
            summary aria-label={ "Manage " (account.name) } { "Manage" }
            @if account.role != Role::Steward || account == session.account() {
                (form(&format!("POST /accounts/{name}/invitation"), "invited", html! { button { "New invitation link" } }))
                @if ways.has_sso {
                    (form(&format!("POST /accounts/{name}/identities"), "reload", html! {
                        label { "Their e-mail address at the provider" input type="email" name="email" autocomplete="off"; }
                        label { "Or their subject" span.quiet { "They are shown it when a sign-in is refused." } input name="subject" autocomplete="off"; }
                        button { "Link to single sign-on" }
                    }))
                }
            }
            @if ways.is_linked {
                (form(&format!("DELETE /accounts/{name}/identities"), "reload", html! { button { "Unlink single sign-on" } }))
            }
            @if account.role == Role::Researcher {
                (form(&format!("PUT /accounts/{name}/quota"), "reload", html! {
                    label { "Quota (ρ)" input type="number" name="rho" min="0" step="any" required; }
                    button { "Set the quota" }
                }))
            }
            @if ways.has_access {
                (form(&format!("DELETE /accounts/{name}/tokens"), "reload", html! {
                    label.choice { input type="checkbox" required; "Stop all of their tokens and links" }
                    button.danger { "Revoke access" }
                }))
            }
            @if session.may(Action::RemoveUser) {
                (form(&format!("DELETE /accounts/{name}"), "reload", html! {
                    label.choice { input type="checkbox" required; "End the account for good. The log keeps what they did" }
                    button.danger { "Remove the account" }
                }))
            }
        }
    }
}
