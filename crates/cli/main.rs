//! The `inquest` command.

fn main() {}
