//! A live Prometheus server, behind the `prometheus`, `metrics` and `topology` tools.

mod api;
mod convert;
mod discovery;
mod settings;
#[cfg(test)]
mod tests;
mod tools;
mod window;

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;
use tokio::sync::OnceCell;

pub use self::{api::PrometheusError, settings::PrometheusSettings};
use self::{
    api::{Api, Reply},
    discovery::Signal,
    window::Window,
};
use crate::{
    Case, Dependency, Tool,
    metrics::{Analysis, Table},
};

/// Prometheus runs 20 queries at once, and dashboards and rules need theirs during an incident.
const PARALLEL_QUERIES: usize = 5;

/// A Prometheus server, or anything that speaks its query API.
#[derive(Clone, Debug)]
pub struct Prometheus(Api);

impl Prometheus {
    /// Checks the settings. Nothing is sent until a tool is called.
    pub fn new(settings: PrometheusSettings) -> Result<Self, PrometheusError> {
        Api::new(settings).map(Self)
    }

    /// The tools for one case. Series and a call graph that the case brings are left to answer.
    pub fn tools(&self, case: &Case) -> Vec<Arc<dyn Tool>> {
        let session = Arc::new(Session {
            api: self.0.clone(),
            started_at: case.manifest().started_at,
            namespace: case.manifest().namespace.clone(),
            analysis: OnceCell::new(),
        });
        let mut tools: Vec<Arc<dyn Tool>> = vec![Arc::new(tools::Queries(Arc::clone(&session)))];
        if case.metrics().is_none() {
            tools.push(Arc::new(tools::Metrics(Arc::clone(&session))));
        }
        if case.topology().is_none() {
            tools.push(Arc::new(tools::Topology(session)));
        }
        tools
    }
}

/// One case's use of a server.
struct Session {
    api: Api,
    started_at: Option<Timestamp>,
    namespace: Option<String>,
    /// Fetched once, so that every call of `metrics` speaks of the same values.
    analysis: OnceCell<Reply<Option<Analysis>>>,
}

impl Session {
    fn window(&self) -> Window {
        Window::new(Timestamp::now(), self.started_at, self.api.settings.lookback)
    }

    async fn analysis(&self) -> Result<&Reply<Option<Analysis>>, PrometheusError> {
        let analyse = || async {
            let window = self.window();
            let Reply { data: signals, mut warnings } = self.signals(&window).await?;
            let Reply { data: table, warnings: more } = self.table(&signals, &window).await?;
            warnings.extend(more);
            Ok(Reply { data: self.compare(&table), warnings })
        };
        self.analysis.get_or_try_init(analyse).await
    }

    fn compare(&self, table: &Table) -> Option<Analysis> {
        Analysis::new(table, None, self.started_at).filter(|_| !table.series.is_empty())
    }

    async fn signals(&self, window: &Window) -> Result<Reply<Vec<Signal>>, PrometheusError> {
        let settings = &self.api.settings;
        if settings.queries.is_empty() {
            let Reply { data: names, warnings } = self.api.names(window).await?;
            let data = discovery::signals(&names, self.namespace.as_deref(), settings);
            return Ok(Reply { data, warnings });
        }
        let queries = settings.queries.clone().into_iter();
        let data = queries.map(|(metric, query)| Signal { metric, query }).collect();
        Ok(Reply { data, warnings: Vec::new() })
    }

    /// A query that fails is a warning, unless the first few all do.
    async fn table(
        &self,
        signals: &[Signal],
        window: &Window,
    ) -> Result<Reply<Table>, PrometheusError> {
        let mut table = Table { times: window.times(), series: Vec::new() };
        let mut warnings = Vec::new();
        for batch in signals.chunks(PARALLEL_QUERIES) {
            let replies = batch.iter().map(|signal| self.api.range(&signal.query, window));
            let replies = futures_util::future::join_all(replies).await;
            // A server that is down would otherwise be waited for once a batch.
            if let [Err(error), ..] = replies.as_slice()
                && replies.iter().all(Result::is_err)
                && table.series.is_empty()
            {
                return Err(error.clone());
            }
            for (Signal { metric, .. }, reply) in batch.iter().zip(replies) {
                match reply {
                    Ok(reply) => {
                        table.series.extend(convert::series(
                            metric,
                            &reply.data.into_streams(),
                            window,
                        ));
                        warnings.extend(reply.warnings);
                    }
                    Err(error) => warnings.push(format!("{metric} is missing: {}", error.0)),
                }
            }
        }
        Ok(Reply { data: table, warnings })
    }

    async fn call_graph(&self) -> Result<Reply<BTreeSet<Dependency>>, PrometheusError> {
        let query = discovery::call_graph(self.api.settings.lookback.as_secs());
        let Reply { data, warnings } = self.api.instant(&query).await?;
        let edge = |mut stream: api::Stream| {
            // Istio's name for whatever is outside the mesh.
            let mut end = |label| stream.labels.remove(label).filter(|name| name != "unknown");
            Some(Dependency { caller: end("caller")?, callee: end("callee")? })
        };
        Ok(Reply { data: data.into_streams().into_iter().filter_map(edge).collect(), warnings })
    }
}
