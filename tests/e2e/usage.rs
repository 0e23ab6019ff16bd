//! The command line itself.

use crate::harness::{Run, inquest};

#[test]
fn an_unknown_command_is_bad_usage() {
    let ran = inquest(["divine"]).run().exits(2);
    assert!(ran.stderr.contains("divine"), "{}", ran.stderr);
}

#[test]
fn help_states_the_exit_statuses() {
    let ran = inquest(["--help"]).run().exits(0);
    assert!(ran.stdout.contains("3 some inconclusive"), "{}", ran.stdout);
}
