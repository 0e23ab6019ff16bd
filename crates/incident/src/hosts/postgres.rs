//! Reads what `psql` says of a server's connections, locks and read-only state.

use crate::cite::{Cite, Cited, Line};

const CONNECTION_COLUMNS: [&str; 5] =
    ["connections", "used", "numbackends", "total_connections", "count"];
const BLOCKER_COLUMNS: [&str; 4] =
    ["blocked_by", "blocking_pid", "blocking_pids", "pg_blocking_pids"];
const READ_ONLY_COLUMNS: [&str; 3] =
    ["default_transaction_read_only", "transaction_read_only", "read_only"];

/// The state of one PostgreSQL server.
#[derive(Debug, Default)]
pub struct Postgres {
    /// Whether anything was read of a server.
    pub is_seen: bool,
    pub connections: Option<Cited<u32>>,
    pub max_connections: Option<Cited<u32>>,
    /// The slots that only superusers get.
    pub reserved: Option<u32>,
    /// Each session that waits for a lock.
    pub blocked: Vec<Cite>,
    /// Each session that blocks others, with the longest wait in seconds.
    pub blockers: Vec<Cited<u32>>,
    /// Each session that holds a transaction open and does nothing.
    pub idle_in_transaction: Vec<Cite>,
    pub read_only: Option<Cited<bool>>,
    pub in_recovery: Option<Cited<bool>>,
}

impl Postgres {
    /// Reads aligned tables, which have a rule under their header, and expanded records.
    pub fn read(&mut self, command: &str, lines: &[Line]) {
        self.is_seen |= command.starts_with("psql");
        let is_rule =
            |line: &Line| line.text.len() > 2 && line.text.chars().all(|c| "-+".contains(c));
        let of_sessions =
            command.contains("pg_stat_activity") && !command.to_lowercase().contains("where");
        let (mut header, mut expanded): (Vec<&str>, bool) = (Vec::new(), false);
        for (index, line) in lines.iter().enumerate() {
            let cells: Vec<&str> = line.text.split('|').map(str::trim).collect();
            if lines.get(index + 1).is_some_and(is_rule) {
                (header, expanded) = (cells, false);
            } else if line.text.starts_with("-[ RECORD") {
                expanded = true;
            } else if line.text.is_empty() || line.text.starts_with('(') {
                (header, expanded) = (Vec::new(), false);
            } else if let (true, [name, value]) = (expanded, cells.as_slice()) {
                self.read_row(line, &[(name, value)], of_sessions);
            } else if !is_rule(line) && cells.len() == header.len() {
                let row: Vec<(&str, &str)> = header.iter().copied().zip(cells).collect();
                self.read_row(line, &row, of_sessions);
            }
        }
    }

    /// Reads a line of a live worker's `postgres` commands.
    pub fn read_summary(&mut self, line: &Line) {
        self.is_seen = true;
        let words: Vec<&str> =
            line.text.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let count = |word: &str| word.parse().ok().map(|count| line.gives(count));
        match words[..] {
            ["connections:", used, "of", most, reserved, "reserved"] => {
                (self.connections, self.max_connections) = (count(used), count(most));
                self.reserved = reserved.parse().ok();
            }
            ["session", .., "longest", "for", seconds, "s"] => self.blockers.extend(count(seconds)),
            ["in", "recovery:", standby, _, read_only] => {
                self.in_recovery = Some(line.gives(standby == "true"));
                self.read_only = Some(line.gives(read_only == "on"));
            }
            _ => {}
        }
    }

    fn read_row(&mut self, line: &Line, row: &[(&str, &str)], of_sessions: bool) {
        let cell =
            |name: &str| row.iter().find(|(column, _)| *column == name).map(|(_, value)| *value);
        let is_blocker = |(column, value): &(&str, &str)| {
            BLOCKER_COLUMNS.contains(column) && !["", "{}"].contains(value)
        };
        if row.iter().any(is_blocker)
            || cell("wait_event_type") == Some("Lock")
            || cell("granted") == Some("f")
        {
            self.blocked.push(line.at);
        } else if cell("state") == Some("idle in transaction") {
            self.idle_in_transaction.push(line.at);
        }
        // `pg_settings` has a row for each setting.
        let setting = cell("name").zip(cell("setting"));
        for (column, value) in row.iter().copied().chain(setting) {
            let count = value.parse().ok().map(|count| line.gives(count));
            let is_on = Some(line.gives(["on", "t", "true"].contains(&value)));
            // A bare count is of connections only beside their limit, or of all sessions.
            let is_total = column != "count"
                || cell("max_connections").is_some()
                || of_sessions && row.len() == 1;
            match column {
                "max_connections" | "max_conn" => self.max_connections = count,
                "reserved" | "superuser_reserved_connections" => self.reserved = value.parse().ok(),
                "pg_is_in_recovery" | "in_recovery" => self.in_recovery = is_on,
                _ if READ_ONLY_COLUMNS.contains(&column) => self.read_only = is_on,
                _ if CONNECTION_COLUMNS.contains(&column) && is_total => self.connections = count,
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Postgres {
        let mut postgres = Postgres::default();
        postgres.read("psql", &Line::all(0, text).collect::<Vec<_>>());
        postgres
    }

    #[test]
    fn tables_and_expanded_records_say_the_same() {
        for text in [
            " connections | max_connections\n------+-----\n  97 | 100\n(1 row)\n",
            "-[ RECORD 1 ]---+----\nconnections | 97\nmax_connections | 100\n",
        ] {
            let Postgres { connections, max_connections, .. } = read(text);
            assert_eq!((connections.unwrap().value, max_connections.unwrap().value), (97, 100));
        }
    }

    #[test]
    fn only_a_session_with_a_blocker_is_blocked_and_a_count_of_rows_is_no_connections() {
        let postgres =
            read(" pid | blocked_by\n---+---\n 7 | {}\n 8 | {7}\n(2 rows)\n count\n-----\n 9\n");
        assert_eq!((postgres.blocked.len(), postgres.connections), (1, None));
    }
}
