//! The pages that need no account.

use maud::{Markup, html};

use super::frame::signed_out;
use super::parts::{form, sentence};
use crate::web::App;
use crate::web::reply::Stop;

/// Stands in for the page that was asked for, which a reload then shows.
pub(in crate::web) fn sign_in(app: &App) -> Markup {
    let fields = html! {
        label { "Your token" input type="password" name="token" required autofocus[app.sso.is_none()] autocomplete="current-password"; }
        button.primary[app.sso.is_none()] { "Sign in" }
    };
    signed_out(
        "Sign in",
        &html! {
            @if app.sso.is_some() {
                section.card {
                    // In full, since the provider sends everyone back under this one name.
                    a.button.primary href={ (app.address.url()) "/sso" } { "Use your institution's sign-on" }
                    p.quiet { "A steward must have linked it to your account here." }
                }
            }
            section.card {
                (form("POST /sign-in", "reload", fields))
                p.quiet { "No token? Ask one of the bank's stewards for an invitation link." }
            }
            p.quiet { "What you do here is recorded in the bank's audit log." }
        },
    )
}

pub(in crate::web) fn signed_on() -> Markup {
    let body = html! {
        meta http-equiv="refresh" content="0; url=/";
        section.card { a.button.primary href="/" { "Continue" } }
    };
    signed_out("You are signed in", &body)
}

/// `subject` is given where a steward's link would let them in.
pub(in crate::web) fn not_signed_on(reason: &str, subject: Option<&str>) -> Markup {
    let body = html! {
        section.card {
            p { (sentence(reason)) }
            @if let Some(subject) = subject {
                label { "If you should have access, send this to a steward"
                    span.quiet { "It is your “subject”: the provider's own name for you." }
                    input.secret readonly value=(subject);
                }
            }
            a.button href="/" { "Back to the start" }
        }
    };
    signed_out("You are not signed in", &body)
}

pub(super) fn invitation() -> Markup {
    let fields = html! {
        input type="hidden" name="code" data-from-fragment;
        button.primary { "Accept the invitation" }
    };
    signed_out(
        "You are invited",
        &html! {
            section.card {
                p { "This link works once. It signs you in, and gives you a token for later visits." }
                (form("POST /invitation", "welcome", fields))
            }
            p.quiet { "What you do here is recorded in the bank's audit log." }
        },
    )
}

pub(in crate::web) fn stopped(stop: &Stop) -> Markup {
    let title = match stop.kind {
        "refused" => "Not permitted",
        "not-found" => "Not found",
        _ => "That did not work",
    };
    signed_out(
        title,
        &html! {
            section.card {
                p { (sentence(&stop.message)) }
                a.button href="/" { "Back to the start" }
            }
        },
    )
}
