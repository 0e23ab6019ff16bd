//! Real coordinators and workers over pipes, on tokio's virtual time.

mod api;
mod cluster;
mod durability;
mod garden;
mod pools;
