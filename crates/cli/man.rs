//! `inquest man`

use std::path::PathBuf;

use clap::CommandFactory;

use crate::error::{Error, Exit, Result};
use crate::{Cli, new_files};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write them, such as ~/.local/share/man/man1; earlier ones are replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        new_files::folder(&self.folder)?;
        clap_mangen::generate_to(Cli::command(), &self.folder).map_err(|error| {
            Error::failure(error).context(format!("cannot write in {}", self.folder.display()))
        })?;
        Ok(Exit::Success)
    }
}
