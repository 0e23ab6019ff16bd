use jiff::SignedDuration;
use reqwest::StatusCode;

use super::{api::Values, *};
use crate::{Manifest, Output, Status, Toolbox};

fn time(second: i64) -> Timestamp {
    Timestamp::from_second(1_700_000_000 + second).unwrap()
}

#[test]
fn values_that_are_not_numbers_become_gaps_and_labels_part_only_what_would_collide() {
    let window = Window::new(time(3), None, SignedDuration::from_secs(3));
    let body = br#"{"status":"success","warnings":["a store is down"],"data":{"resultType":"matrix","result":[
        {"metric":{"service":"cart","job":"shop"},
         "values":[[1700000000,"1.5"],[1700000001,"NaN"],[1700000003,"+Inf"],[1700000009,"7"]]},
        {"metric":{"instance":"db1:9100","path":"/a"},"values":[]},
        {"metric":{"instance":"db1:9100","path":"/b"},"values":[]}]}}"#;
    let reply: Reply<Values> = api::decode(StatusCode::OK, body).unwrap();
    let series = convert::series("load", &reply.data.into_streams(), &window);
    assert_eq!(format!("{:?}", series[0].values), "[1.5, NaN, NaN, NaN]");
    assert_eq!(series[0].name(), "cart/load");
    assert_eq!(series[2].name(), r#"node/db1/load{instance="db1:9100",path="_b"}"#);
    let output = tools::warned(Output::empty("no series match\n"), &reply.warnings);
    assert_eq!(output, Output::truncated("no series match\nwarning: a store is down\n"));
}

#[test]
fn an_error_is_told_in_the_servers_words_or_by_its_status() {
    let error =
        |status, body: &str| api::decode::<Values>(status, body.as_bytes()).err().unwrap().0;
    let refusal = r#"{"status":"error","errorType":"bad_data","error":"parse error"}"#;
    assert_eq!(error(StatusCode::BAD_REQUEST, refusal), "parse error");
    assert!(error(StatusCode::UNAUTHORIZED, "").contains("token_file"));
    assert!(error(StatusCode::OK, "<html>\nLog in").ends_with("<html> Log in"));
}

#[test]
fn a_window_stays_within_the_servers_limit_of_points_and_ends_now() {
    for lookback in [1, 479, 1800, i64::MAX] {
        let times =
            Window::new(time(600), Some(time(0)), SignedDuration::from_secs(lookback)).times();
        assert!((2..500).contains(&times.len()), "{lookback}");
        assert_eq!(times.last(), Some(&time(600)));
    }
}

#[test]
fn discovery_turns_counters_into_rates_and_histograms_into_means() {
    let names = [
        "go_gc_duration_seconds_sum",
        "go_gc_duration_seconds_count",
        "build_info",
        "rpc_duration_seconds_sum",
        "rpc_duration_seconds_count",
        "rpc_duration_seconds_bucket",
        "container_cpu_usage_seconds_total",
        "container_cpu_load_average_10s",
        "rpc_requests_total",
    ];
    let settings = PrometheusSettings::new("http://127.0.0.1");
    let signals = discovery::signals(&names.map(str::to_owned), Some("shop"), &settings);
    let metrics: Vec<&str> = signals.iter().map(|signal| signal.metric.as_str()).collect();
    assert_eq!(
        metrics,
        ["cpu", "rpc_duration_seconds_mean", "rpc_requests_error_ratio", "rpc_requests"]
    );
    assert_eq!(
        signals[0].query,
        r#"sum by (pod) (rate(container_cpu_usage_seconds_total{namespace=~"shop|",container!=""}[120s]))"#
    );
}

#[tokio::test]
async fn a_server_that_does_not_answer_is_a_failed_call_that_shows_no_password() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://reader:hunter2@{}", silent.local_addr().unwrap());
    let mut settings = PrometheusSettings::new(url);
    settings.timeout = SignedDuration::from_secs(1);
    let case = Case::from_files::<&str, &str>("case", &Manifest::new("slow"), []).unwrap();
    let tools = Prometheus::new(settings).unwrap().tools(&case);
    let toolbox = tools.into_iter().fold(Toolbox::default(), Toolbox::with);
    let calls = ["metrics", "topology", "prometheus query 'up'"].map(|call| toolbox.call(call));
    for output in futures_util::future::join_all(calls).await {
        assert_eq!(output.status, Status::Failed);
        assert!(
            output.text.contains("timed out") && !output.text.contains("hunter2"),
            "{output:?}"
        );
    }
}
