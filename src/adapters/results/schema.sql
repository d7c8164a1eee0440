CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    command TEXT NOT NULL,
    host TEXT,
    shard INTEGER,
    shards INTEGER,
    started TEXT NOT NULL,
    finished TEXT,
    tests INTEGER,
    error TEXT,
    warnings TEXT NOT NULL DEFAULT '[]'
);
CREATE TABLE verdicts (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    file TEXT NOT NULL,
    branch TEXT,
    repeat INTEGER,
    status TEXT NOT NULL DEFAULT 'unfinished',
    scenario TEXT,
    seconds REAL,
    error TEXT,
    path TEXT,
    repository_path TEXT,
    digest TEXT
);
CREATE TABLE details (
    verdict TEXT PRIMARY KEY REFERENCES verdicts ON DELETE CASCADE,
    report TEXT NOT NULL,
    stdout TEXT NOT NULL,
    stderr TEXT NOT NULL,
    diagnosis TEXT NOT NULL
);
CREATE VIEW calls AS SELECT
    verdict,
    key AS position,
    json_extract(value, '$.argv[0]') AS command,
    json_extract(value, '$.argv') AS argv,
    json_extract(value, '$.cwd') AS cwd,
    json_extract(value, '$.outcome') AS outcome,
    json_extract(value, '$.step') AS step,
    json_extract(value, '$.stub') AS stub,
    json_extract(value, '$.exit') AS exit,
    json_extract(value, '$.stdin') AS stdin,
    json_extract(value, '$.error') AS error,
    json_extract(value, '$.seconds') AS seconds
FROM details, json_each(report, '$.calls');
