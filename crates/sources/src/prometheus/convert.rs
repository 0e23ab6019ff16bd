//! Prometheus's series as those of the `metrics` tool, and as text.

use std::collections::BTreeMap;

use super::{
    api::{Labels, Stream},
    window::Window,
};
use crate::metrics::{Series, object_label};

const NAME_LABEL: &str = "__name__";

/// Names each stream `OBJECT/METRIC`, with its other labels only where they tell streams apart.
pub(super) fn series(metric: &str, streams: &[Stream], window: &Window) -> Vec<Series> {
    let names: Vec<(String, &str)> = streams
        .iter()
        .map(|Stream { labels, .. }| (object(labels), labels.get(NAME_LABEL).map_or(metric, |n| n)))
        .collect();
    let mut uses: BTreeMap<&(String, &str), usize> = BTreeMap::new();
    for name in &names {
        *uses.entry(name).or_default() += 1;
    }
    let series = streams.iter().zip(&names).map(|(stream, name @ (object, metric))| {
        let labels = if uses[name] > 1 { label_set(&stream.labels) } else { String::new() };
        let metric = format!("{metric}{labels}").replace('/', "_");
        Series { object: object.clone(), metric, values: window.values(&stream.values) }
    });
    series.collect()
}

fn object(labels: &Labels) -> String {
    let labels: Vec<(&str, &str)> = labels.iter().map(|(k, v)| (k.as_str(), v.as_str())).collect();
    match object_label(&labels) {
        Some(("node" | "host", node)) => format!("node/{node}"),
        Some(("instance", address)) => {
            format!("node/{}", address.rsplit_once(':').map_or(address, |(host, _)| host))
        }
        Some(("pod", pod)) => format!("pod/{pod}"),
        Some((_, service)) => service.to_owned(),
        None => String::new(),
    }
}

/// `up{job="cart"}`
pub(super) fn selector(labels: &Labels) -> String {
    format!("{}{}", labels.get(NAME_LABEL).map_or("", String::as_str), label_set(labels))
}

fn label_set(labels: &Labels) -> String {
    let labels = labels.iter().filter(|(key, _)| *key != NAME_LABEL);
    let labels: Vec<String> = labels.map(|(key, value)| format!("{key}={value:?}")).collect();
    format!("{{{}}}", labels.join(","))
}
