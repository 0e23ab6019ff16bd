//! A database's sessions wait for each other. Also what `psql` shows of the other database causes.

use super::{database::the_database, prelude::*, resources};

pub static KIND: Kind = Kind {
    name: "database contention",
    statement: "A database's sessions wait for each other",
    area: Area::Database,
    role: DATABASE,
    asks: resources::asks,
    causes: &[LOCKS],
};

/// PostgreSQL's default for the slots that only superusers get.
const RESERVED_SLOTS: u32 = 3;

/// Any busy server has shorter waits. Its own `deadlock_timeout` takes one second for a long one.
const LONG_WAIT_SECONDS: u32 = 3;

const LOCKS: Cause = Cause {
    name: "db_lock_contention",
    statement: "Sessions of the database {object} wait for a lock that another holds",
    remedy: "End the transaction that holds the lock, with pg_terminate_backend(PID) or KILL ID, and find why it stayed open",
    check: "SELECT pid, pg_blocking_pids(pid), state, query FROM pg_stat_activity",
    blames: the_database,
    signs: &[
        Finds(|scene| {
            let postgres = &scene.hosts().postgres;
            let Some(&first) = postgres.blocked.first() else { return Vec::new() };
            let clues = [
                Some(Clue::new(first, STRONG, "a session waits for a lock")),
                postgres
                    .blocked
                    .get(1)
                    .map(|&at| Clue::new(at, FAIR, "a second session waits too")),
                postgres
                    .idle_in_transaction
                    .first()
                    .map(|&at| Clue::new(at, FAIR, "a session holds a transaction open")),
            ];
            against(server(scene), clues.into_iter().flatten())
        }),
        Finds(|scene| {
            let longest =
                scene.hosts().postgres.blockers.iter().max_by_key(|blocker| blocker.value);
            let weight = |seconds| if seconds >= LONG_WAIT_SECONDS { PROOF } else { HINT };
            against(
                server(scene),
                longest.map(|b| Clue::new(b.at, weight(b.value), "a session blocks others")),
            )
        }),
        Says(&["still waiting for*lock on"], FAIR, "the server logs a long wait for a lock"),
        Says(
            &["due to lock timeout", "lock wait timeout exceeded"],
            FAIR,
            "a statement gives up waiting for a lock",
        ),
    ],
    ..Cause::at(Stage::Serving)
};

/// What `psql` shows of the server's connection slots.
pub fn slots(scene: &Scene<'_>) -> Vec<(Object, Clue)> {
    let postgres = &scene.hosts().postgres;
    let Some((used, most)) = postgres.connections.as_ref().zip(postgres.max_connections.as_ref())
    else {
        return Vec::new();
    };
    let open = most.value.saturating_sub(postgres.reserved.unwrap_or(RESERVED_SLOTS));
    let clue = match used.value {
        count if count >= open => {
            Some(Clue::new(used.at, PROOF, "every slot for ordinary users is taken"))
        }
        count if count < open / 2 => Some(Clue::new(used.at, -STRONG, "most slots are free now")),
        _ => None,
    };
    against(server(scene), clue)
}

/// What `psql` shows of whether the server takes writes. A standby is meant to be read-only.
pub fn writability(scene: &Scene<'_>) -> Vec<(Object, Clue)> {
    let postgres = &scene.hosts().postgres;
    let standby = postgres.in_recovery.as_ref().filter(|state| state.value);
    let clue = match (standby, &postgres.read_only) {
        (Some(state), _) => Some(Clue::new(state.at, FAIR, "the server is a standby")),
        (None, Some(state)) if state.value => {
            Some(Clue::new(state.at, PROOF, "the server is set to be read-only"))
        }
        (None, Some(state)) => Some(Clue::new(state.at, -STRONG, "the server takes writes now")),
        (None, None) => None,
    };
    against(server(scene), clue)
}

/// The server that `psql` spoke to, as the messages of its clients name it too.
pub fn server(scene: &Scene<'_>) -> Object {
    let database = scene.workloads().find(|workload| workload.is_database());
    let unnamed = if scene.hosts().postgres.is_seen { "postgres" } else { "" };
    Object::App(database.map_or(unnamed, |database| database.name).into())
}
