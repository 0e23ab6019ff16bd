//! The report and the dashboard in Chromium. The steps are in `browser.py`.

use std::process::Command;

use crate::harness::{ROOT, Run};
use crate::servers::free_port;

#[test]
#[ignore = "needs Chromium, and Python with Playwright"]
fn a_person_can_read_and_steer_an_investigation() {
    let mut python = Command::new("python3");
    python.arg(format!("{ROOT}/tests/e2e/reports/browser.py"));
    python
        .arg(env!("CARGO_BIN_EXE_inquest"))
        .args([free_port(), free_port()].map(|port| port.to_string()));
    python.run().exits(0);
}
