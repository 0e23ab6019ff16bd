-- One row. `epoch` is a key so that a writer's FOR KEY SHARE holds off a new epoch but not a renewal.
-- `sessions` is the application_name of the holder's connections.
CREATE TABLE lease (
    epoch BIGINT PRIMARY KEY,
    holder TEXT NOT NULL,
    sessions TEXT NOT NULL,
    expires TIMESTAMPTZ NOT NULL
);
INSERT INTO lease (epoch, holder, sessions, expires) VALUES (0, '', 'nobody', '-infinity');

-- Times are microseconds since 1970. `record` is an inquest.v1.StoredTask.
CREATE TABLE tasks (
    id TEXT COLLATE "C" PRIMARY KEY,
    idempotency_key BYTEA UNIQUE,
    state BIGINT NOT NULL,
    created BIGINT NOT NULL,
    ended BIGINT,
    search BYTEA NOT NULL,
    record BYTEA NOT NULL
);
CREATE INDEX tasks_by_age ON tasks (created, id);
CREATE INDEX tasks_by_state ON tasks (state, created, id);
CREATE INDEX tasks_by_end ON tasks (ended);

CREATE TABLE case_chunks (
    task TEXT COLLATE "C" NOT NULL,
    place BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (task, place)
);

-- A task's outputs, changes, briefs and journal, in order. `data` is an inquest.v1.LogEntry.
CREATE TABLE log_entries (
    task TEXT COLLATE "C" NOT NULL,
    place BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (task, place)
);
