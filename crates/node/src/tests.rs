//! Real coordinators and workers over pipes, on tokio's virtual time.

mod api;
mod cluster;
mod durability;
mod garden;
mod overload;
mod pools;
mod puppet;
mod races;
