//! The three tools of a Prometheus server.

use std::sync::Arc;

use async_trait::async_trait;

use super::{
    PrometheusError, Session,
    api::{Reply, Stream},
    convert,
    discovery::Signal,
};
use crate::{
    Output, Status, Tool, metrics,
    shell::{call_for, first_word},
    topology,
};

/// A reader who wants more than this should narrow the query.
const MAX_LINES: usize = 500;

/// Answers `prometheus query`, `prometheus range` and `prometheus series`.
pub(super) struct Queries(pub Arc<Session>);

/// Answers `metrics` from the series that the server has.
pub(super) struct Metrics(pub Arc<Session>);

/// Answers `topology` from the request counts of a mesh or of traces.
pub(super) struct Topology(pub Arc<Session>);

#[async_trait]
impl Tool for Queries {
    fn name(&self) -> &str {
        "prometheus"
    }

    fn usage(&self) -> String {
        "`prometheus series` lists the names of metrics, and `prometheus series SELECTOR` the \
         series of some. `prometheus query PROMQL` gives values now. `prometheus range PROMQL` \
         compares the incident with the time before it."
            .to_owned()
    }

    fn canonical(&self, call: &str) -> Option<String> {
        let (tool, rest) = first_word(call);
        let (verb, query) = first_word(rest);
        let bare = |quote| query.strip_prefix(quote).and_then(|query| query.strip_suffix(quote));
        let query = bare('\'').or(bare('"')).unwrap_or(query);
        (tool == self.name()).then(|| format!("{tool} {verb} {query}").trim_end().to_owned())
    }

    async fn call(&self, call: &str) -> Output {
        let answer = match first_word(first_word(call).1) {
            ("series", "") => self.names().await,
            ("series", selector) => self.series(selector).await,
            ("query", query) => self.instant(query).await,
            ("range", query) => self.range(query).await,
            _ => return Output::failed(self.usage()),
        };
        answer.unwrap_or_else(failed)
    }
}

impl Queries {
    async fn names(&self) -> Result<Output, PrometheusError> {
        let Reply { data, warnings } = self.0.api.names(&self.0.window()).await?;
        Ok(warned(listing(data), &warnings))
    }

    async fn series(&self, selector: &str) -> Result<Output, PrometheusError> {
        let Reply { data, warnings } = self.0.api.series(selector, &self.0.window()).await?;
        Ok(warned(listing(data.iter().map(convert::selector).collect()), &warnings))
    }

    async fn instant(&self, query: &str) -> Result<Output, PrometheusError> {
        let Reply { data, warnings } = self.0.api.instant(query).await?;
        let line = |stream: &Stream| {
            let values = stream.value.iter().chain(&stream.values).map(|(_, value)| value.as_str());
            let values: Vec<&str> = values.collect();
            format!("{} {}", convert::selector(&stream.labels), values.join(" "))
        };
        Ok(warned(listing(data.into_streams().iter().map(line).collect()), &warnings))
    }

    async fn range(&self, query: &str) -> Result<Output, PrometheusError> {
        let signal = Signal { metric: "value".to_owned(), query: query.to_owned() };
        let Reply { data: table, warnings } = self.0.table(&[signal], &self.0.window()).await?;
        if table.series.is_empty() {
            return Ok(warned(listing(Vec::new()), &warnings));
        }
        Ok(warned(metrics::answer(self.0.compare(&table).as_ref(), "metrics --all"), &warnings))
    }
}

#[async_trait]
impl Tool for Metrics {
    fn name(&self) -> &str {
        metrics::NAME
    }

    fn usage(&self) -> String {
        metrics::USAGE.to_owned()
    }

    fn canonical(&self, call: &str) -> Option<String> {
        call_for(self.name(), call)
    }

    async fn call(&self, call: &str) -> Output {
        self.0.analysis().await.map_or_else(failed, |Reply { data, warnings }| {
            warned(metrics::answer(data.as_ref(), call), warnings)
        })
    }
}

#[async_trait]
impl Tool for Topology {
    fn name(&self) -> &str {
        topology::NAME
    }

    fn usage(&self) -> String {
        topology::USAGE.to_owned()
    }

    fn canonical(&self, call: &str) -> Option<String> {
        call_for(self.name(), call)
    }

    async fn call(&self, call: &str) -> Output {
        self.0.call_graph().await.map_or_else(failed, |Reply { data, warnings }| {
            warned(topology::answer(&data, call), &warnings)
        })
    }
}

fn failed(error: PrometheusError) -> Output {
    Output::failed(error.to_string())
}

fn listing(mut lines: Vec<String>) -> Output {
    lines.sort();
    match lines.len() {
        0 => Output::empty("no series match\n"),
        count if count <= MAX_LINES => Output::ok(lines.join("\n") + "\n"),
        count => {
            let (shown, rest) = (lines[..MAX_LINES].join("\n"), count - MAX_LINES);
            Output::truncated(format!("{shown}\nand {rest} more\n"))
        }
    }
}

/// An answer with a warning may be partial, so what it lacks is no evidence of absence.
pub(super) fn warned(mut output: Output, warnings: &[String]) -> Output {
    for warning in warnings {
        output.text = format!("{}\nwarning: {warning}\n", output.text.trim_end());
        if output.status != Status::Failed {
            output.status = Status::Truncated;
        }
    }
    output
}
