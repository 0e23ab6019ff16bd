//! `inquest completions`

use clap::CommandFactory;
use clap_complete::Shell;

use crate::error::{Exit, Result};
use crate::{Cli, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        // The generator panics if a write fails, so it gets no pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "inquest", &mut script);
        terminal::print(String::from_utf8_lossy(&script).trim_end()).map(|()| Exit::Success)
    }
}
