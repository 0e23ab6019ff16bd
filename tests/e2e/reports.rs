//! What a person sees of an investigation, and how they steer it.

mod alerts;
mod browser;
mod solve;
mod steering;

/// `basket` is killed for memory, and `mailer` has a wrong image. One event holds markup.
const TWO_FAULTS: &str = include_str!("reports/two_faults.txt");

/// The same, less all that is said of `mailer`.
fn one_fault() -> String {
    let (basket, _) = TWO_FAULTS.split_once("$ kubectl describe pod mailer").unwrap();
    basket.split_inclusive('\n').filter(|line| !line.starts_with("mailer")).collect()
}
