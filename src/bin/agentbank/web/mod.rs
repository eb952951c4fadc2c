//! The web app and its JSON API. Like the command line, each route calls one workflow.
//!
//! Pages only read. Every change goes through the API, from a browser as from a script.

mod address;
mod api;
mod cookies;
mod dispatch;
mod excess;
mod jobs;
mod limits;
mod listen;
mod openapi;
mod pages;
mod reply;
mod route;
mod sso;
mod visits;
mod wording;
mod workers;

use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use agentbank::bank::{Bank, Location, Pass};
use agentbank::{Error, Result};
use tokio_rustls::TlsAcceptor;

pub use address::{Address, Protection, PublicUrl};
use jobs::Jobs;
use limits::Limits;
use route::Route;
pub use sso::Provider;
use sso::SingleSignOn;
use visits::Visits;
use workers::Workers;

pub const USUAL_ADDRESS: &str = "127.0.0.1:8470";
const REQUEST_THREADS: usize = 4;

pub struct Server {
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    app: Arc<App>,
}

/// What all requests share.
struct App {
    address: Address,
    workers: Workers,
    visits: Visits,
    limits: Limits,
    jobs: Jobs,
    sso: Option<SingleSignOn>,
}

impl Server {
    pub fn start(
        location: Location,
        mut address: Address,
        per_minute: u32,
        provider: Option<Provider>,
    ) -> Result<Self> {
        let tls = listen::tls(&address.protection)?;
        let workers = Workers::start(&location, REQUEST_THREADS)?;
        let cannot_listen = |cause| {
            Error::failed(format!(
                "cannot listen on {}: {cause}. Choose another address with --listen",
                address.listen
            ))
        };
        let listener = TcpListener::bind(address.listen).map_err(cannot_listen)?;
        address.listen = listener.local_addr().map_err(cannot_listen)?;
        let sso = provider.map(|provider| SingleSignOn::start(provider, &location));
        let app = Arc::new(App {
            sso: sso.transpose()?,
            address,
            workers,
            visits: Visits::default(),
            limits: Limits::new(per_minute),
            jobs: Jobs::start(&location)?,
        });
        excess::keep_reporting(app.clone(), Bank::open(&location)?)?;
        Ok(Self { listener, tls, app })
    }

    pub fn url(&self) -> String {
        self.app.address.url()
    }

    pub fn run(self) -> Result<()> {
        listen::serve(self.listener, self.tls, dispatch::router(&self.app))
            .map_err(|cause| Error::failed(format!("the server stopped: {cause}")))
    }
}

pub fn usual_url() -> String {
    format!("http://{USUAL_ADDRESS}")
}

/// The code follows `#`, so no proxy logs it and no mail scanner uses it up.
pub fn invitation_link(url: &str, invitation: &Pass) -> String {
    format!("{url}/invitation#{}", invitation.secret.expose())
}

pub fn route_list() -> String {
    let line = |route: &Route| format!("{} {}", route.method, route.path);
    routes().iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The one table from which the router and the OpenAPI document are both made.
fn routes() -> Vec<Route> {
    let areas = [api::routes(), sso::routes(), pages::routes()];
    areas.into_iter().flatten().collect()
}

/// Each of our locks guards a map that is whole between any two statements.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn random_hex() -> Result<String> {
    ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new())
        .map(|random| hex::encode(random.expose()))
        .map_err(|_| Error::failed("the system gave no random numbers"))
}
