//! Chooses the queries that are worth comparing, from the names of a server's metrics.

use std::collections::BTreeSet;

use super::PrometheusSettings;
use crate::Measure;

/// Each is a range query over every series of a metric, so a busy server is spared the rest.
const MAX_SIGNALS: usize = 40;

/// Runtimes and the monitoring and control planes, which measure themselves.
const IGNORED: [&str; 12] = [
    "go_",
    "prometheus_",
    "promhttp_",
    "scrape_",
    "net_conntrack_",
    "alertmanager_",
    "apiserver_",
    "kube",
    "rest_client_",
    "workqueue_",
    "traces_service_graph_",
    "ALERTS",
];

/// Of the hundreds of metrics of cAdvisor and the node exporter, those that tell of a fault.
const INFRASTRUCTURE: [(&str, &str, &str); 5] = [
    ("container_cpu_usage_seconds_total", "cpu", r#"container!="""#),
    ("container_cpu_cfs_throttled_seconds_total", "cpu_throttled", r#"container!="""#),
    ("container_memory_working_set_bytes", "memory", r#"container!="""#),
    ("node_cpu_seconds_total", "cpu", r#"mode!="idle""#),
    ("node_netstat_Tcp_RetransSegs", "tcp_retransmissions", ""),
];

/// The labels that can name a service, and do not tell its replicas apart.
const SERVICE_LABELS: &str = "service, service_name, workload, deployment, app, job";

/// The labels under which client libraries put an HTTP status.
const STATUS_LABELS: [&str; 5] =
    ["code", "status", "status_code", "response_code", "http_response_status_code"];

/// A metric of the `metrics` tool, and the PromQL that gives it for each object.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Signal {
    pub metric: String,
    pub query: String,
}

pub(super) fn signals(
    names: &[String],
    namespace: Option<&str>,
    settings: &PrometheusSettings,
) -> Vec<Signal> {
    let names: BTreeSet<&str> = names.iter().map(String::as_str).filter(|n| is_plain(n)).collect();
    let writer = Writer { namespace, rate_seconds: settings.rate_window.as_secs() };
    let present = INFRASTRUCTURE.iter().filter(|(name, ..)| names.contains(name));
    let infrastructure =
        present.map(|(name, metric, filter)| signal(metric, writer.sum(name, filter)));
    let is_own =
        |name: &&&str| !IGNORED.iter().chain(&["container_", "node_"]).any(|p| name.starts_with(p));
    let mut own: Vec<Signal> =
        names.iter().filter(is_own).flat_map(|name| writer.signals(name, &names)).collect();
    own.sort_by_key(|signal| Measure::of(&signal.metric));
    infrastructure.chain(own).take(MAX_SIGNALS).collect()
}

/// The query whose series are the edges of the call graph, as Istio and Tempo report them.
pub(super) fn call_graph(lookback_seconds: i64) -> String {
    let edges = |metric: &str, caller: &str, callee: &str| {
        let calls =
            format!("sum by ({caller}, {callee}) (rate({metric}[{lookback_seconds}s])) > 0");
        let renamed = format!(r#"label_replace({calls}, "caller", "$1", "{caller}", "(.*)")"#);
        format!(r#"label_replace({renamed}, "callee", "$1", "{callee}", "(.*)")"#)
    };
    let istio = edges("istio_requests_total", "source_workload", "destination_workload");
    format!("{istio} or {}", edges("traces_service_graph_request_total", "client", "server"))
}

fn signal(metric: &str, query: String) -> Signal {
    Signal { metric: metric.to_owned(), query }
}

/// Whether a name can stand in a query without quotes.
fn is_plain(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == ':')
}

struct Writer<'a> {
    namespace: Option<&'a str>,
    rate_seconds: i64,
}

impl Writer<'_> {
    fn signals(&self, name: &str, names: &BTreeSet<&str>) -> Vec<Signal> {
        // A mesh reports each request at both of its ends.
        let filter = if name.starts_with("istio_") { r#"reporter="destination""# } else { "" };
        let measure = Measure::of(name);
        if let Some(base) = name.strip_suffix("_sum") {
            let count = format!("{base}_count");
            if measure != Measure::Latency || !names.contains(count.as_str()) {
                return Vec::new();
            }
            let mean = format!("{} / {}", self.sum(name, filter), self.sum(&count, filter));
            return vec![signal(&format!("{base}_mean"), mean)];
        }
        if measure == Measure::Other
            || ["_bucket", "_count", "_created"].iter().any(|end| name.ends_with(end))
        {
            return Vec::new();
        }
        let base = name.trim_end_matches("_total");
        let mut signals = vec![signal(base, self.sum(name, filter))];
        if measure == Measure::Requests && base != name {
            signals.push(signal(&format!("{base}_error_ratio"), self.error_ratio(name, filter)));
        }
        signals
    }

    /// A counter of errors has no series until the first error, which would leave no normal level.
    fn error_ratio(&self, name: &str, filter: &str) -> String {
        let all = self.sum(name, filter);
        let failed =
            STATUS_LABELS.map(|label| self.sum(name, &format!(r#"{label}=~"5..",{filter}"#)));
        format!("({} or 0 * {all}) / {all}", failed.join(" or "))
    }

    /// A gauge, or a counter's rate, summed for each object.
    fn sum(&self, name: &str, filter: &str) -> String {
        let (by, namespace) = match name.split('_').next() {
            Some("node") => ("node, instance".to_owned(), None),
            // Their other labels name the exporter, not what it measures.
            Some("container") => ("pod".to_owned(), self.namespace),
            Some("istio") => ("destination_workload".to_owned(), self.namespace),
            _ => (SERVICE_LABELS.to_owned(), self.namespace),
        };
        // The empty alternative keeps series from outside Kubernetes.
        let namespace = namespace.map(|name| format!("namespace=~{:?},", format!("{name}|")));
        let selector = format!("{name}{{{}{filter}}}", namespace.unwrap_or_default());
        let is_counter = ["_total", "_sum", "_count", "Segs"].iter().any(|end| name.ends_with(end));
        if is_counter {
            format!("sum by ({by}) (rate({selector}[{}s]))", self.rate_seconds)
        } else {
            format!("sum by ({by}) ({selector})")
        }
    }
}
