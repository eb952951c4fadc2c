//! The JSON API, under `/api/v1`.

mod access;
mod accounts;
mod evaluation;
mod oversight;
mod prepare;
mod requests;
mod research;
mod review;

use agentbank::domain::Action;
use serde_json::{Map, Value};

use super::openapi::DOCUMENT;
use super::reply::{self, JSON};
use super::route::{Handler, Nothing, Route};
use crate::observe;

pub(super) use oversight::{LogQuery, Verification, verdict};

pub(super) fn routes() -> Vec<Route> {
    let mut routes = vec![
        Route::new(
            "GET /healthz",
            Handler::Fixed(|| reply::typed("text/plain", "ok\n")),
        ),
        Route::signed_in("GET /metrics", Action::ReadMetrics, |session, _| {
            let text = observe::scrape(&session.vitals()?)?;
            Ok(reply::typed(observe::MEDIA_TYPE, text))
        }),
        Route::new(
            "GET /api/v1/openapi.json",
            Handler::Fixed(|| reply::typed(JSON, DOCUMENT.as_str())),
        )
        .described::<Nothing, Map<String, Value>>("This document", JSON),
        Route::json(
            "GET /api/v1/status",
            Action::ReadCatalogue,
            "Who you are, the budget, and for those who may know, each stage's count",
            |session, _, Nothing {}| Ok(session.status()?),
        ),
        Route::json(
            "GET /api/v1/policy",
            Action::ReadPolicy,
            "The policy in force",
            |session, _, Nothing {}| Ok(session.policy()?.1),
        ),
        Route::list(
            "GET /api/v1/jobs",
            Action::SignIn,
            "Your jobs since the server started, newest first",
            |session, call| Ok(call.app.jobs.of(session)),
        ),
        Route::advising(
            "GET /api/v1/jobs/{id}",
            Action::SignIn,
            "One of your jobs. Ask again until it is done or has stopped",
            |session, call, Nothing {}| Ok(call.app.jobs.named(session, &call.subject)?),
        ),
    ];
    for area in [
        accounts::routes,
        access::routes,
        evaluation::routes,
        prepare::routes,
        review::routes,
        research::routes,
        requests::routes,
        oversight::routes,
    ] {
        routes.extend(area());
    }
    routes
}
