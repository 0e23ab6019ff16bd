-- One row. The file's lock says who leads, so only the epoch is stored.
CREATE TABLE lease (epoch BIGINT NOT NULL);
INSERT INTO lease (epoch) VALUES (0);

-- Times are microseconds since 1970. `record` is an inquest.v1.StoredTask.
CREATE TABLE tasks (
    id TEXT NOT NULL PRIMARY KEY,
    idempotency_key BLOB UNIQUE,
    state BIGINT NOT NULL,
    created BIGINT NOT NULL,
    ended BIGINT,
    search BLOB NOT NULL,
    record BLOB NOT NULL
);
CREATE INDEX tasks_by_age ON tasks (created, id);
CREATE INDEX tasks_by_state ON tasks (state, created, id);
CREATE INDEX tasks_by_end ON tasks (ended);

CREATE TABLE case_chunks (
    task TEXT NOT NULL,
    place BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (task, place)
);

-- A task's outputs, changes, briefs and journal, in order. `data` is an inquest.v1.LogEntry.
CREATE TABLE log_entries (
    task TEXT NOT NULL,
    place BIGINT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (task, place)
);
