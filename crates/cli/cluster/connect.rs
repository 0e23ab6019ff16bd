//! The flags of a command that talks to a cluster.

use std::time::Duration;

use inquest_client::{Client, ClientError};
use inquest_node::security::{MutualTls, Party};
use tonic::Code;

use super::security::SecurityArgs;
use super::values;
use crate::error::{Error, Exit, Result};
use crate::settings::ConfigArgs;

#[derive(clap::Args)]
pub struct CoordinatorArgs {
    /// The addresses of all coordinators; the one that leads is found
    #[arg(long = "coordinator", value_name = "URL[,URL...]", env = "INQUEST_COORDINATOR")]
    #[arg(default_value = "http://127.0.0.1:7700", value_delimiter = ',', value_parser = values::item)]
    pub addresses: Vec<String>,
}

#[derive(clap::Args)]
pub struct ConnectArgs {
    #[command(flatten)]
    coordinators: CoordinatorArgs,
    /// How long to go on looking for a coordinator that leads
    #[arg(long, value_name = "TIME", env = "INQUEST_PATIENCE", default_value = "10s", value_parser = values::duration)]
    patience: Duration,
    #[command(flatten)]
    config: ConfigArgs,
    #[command(flatten)]
    security: SecurityArgs,
}

impl ConnectArgs {
    pub fn client(&self) -> Result<Client> {
        let addresses = &self.coordinators.addresses;
        let network = self.security.network(Party::Client, MutualTls::Off, addresses)?;
        Ok(Client::new(addresses, &network.dialer()).map_err(refusal)?.with_patience(self.patience))
    }
}

/// A failed call, with the exit status that it deserves and what to do about it.
pub fn refusal(error: ClientError) -> Error {
    let code = match &error {
        ClientError::Refused(status) => status.code(),
        ClientError::NoLeader(_) => Code::Unavailable,
        ClientError::Address(_) | ClientError::Token => Code::InvalidArgument,
        _ => Code::Unknown,
    };
    match code {
        Code::InvalidArgument | Code::FailedPrecondition | Code::Aborted => Error::input(error),
        Code::NotFound => Error::input(error).hint("`inquest tasks` lists them"),
        Code::Unauthenticated | Code::PermissionDenied => {
            Error::failure(error).hint("pass the client's folder as --credentials, or --client-token-file")
        }
        Code::Unavailable => Error::failure(error)
            .hint("check that a coordinator runs there, and if it uses TLS that --credentials are of its cluster"),
        Code::Unimplemented => Error::failure(error)
            .hint("--coordinator takes a coordinator's --listen address, not its --http one"),
        _ => Error::failure(error),
    }
}

/// Reports a failed call about one of several tasks. A bad id stops no other, but a cluster that
/// fails one call would fail the rest.
pub fn skip_task(id: &str, error: ClientError) -> Result<Exit> {
    let error = refusal(error).context(id);
    if error.is_bad_input() { Ok(error.report()) } else { Err(error) }
}
