-- Format 2. docs/store.md describes each column.
CREATE TABLE store (
    revision INTEGER NOT NULL,
    next_function_id INTEGER NOT NULL,
    next_case_id INTEGER NOT NULL,
    next_line_id INTEGER NOT NULL,
    git_commit TEXT NOT NULL,
    shared_reads TEXT NOT NULL
) STRICT;
INSERT INTO store VALUES (0, 0, 0, 0, '', '[]');

CREATE TABLE files (
    path TEXT PRIMARY KEY,
    digest INTEGER NOT NULL,
    outer_digest INTEGER NOT NULL,
    function_keys BLOB NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE folders (
    path TEXT PRIMARY KEY,
    digest INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE texts (
    digest INTEGER PRIMARY KEY,
    text TEXT NOT NULL
) STRICT;

CREATE TABLE functions (
    key INTEGER PRIMARY KEY,
    id INTEGER NOT NULL UNIQUE,
    place INTEGER NOT NULL,
    file TEXT NOT NULL,
    name TEXT NOT NULL,
    ran_untraced INTEGER NOT NULL,
    shared INTEGER NOT NULL,
    never_ran INTEGER NOT NULL,
    may_have_run INTEGER NOT NULL,
    was_reached INTEGER NOT NULL,
    state INTEGER NOT NULL,
    at TEXT NOT NULL
) STRICT;

CREATE TABLE tests (
    path TEXT PRIMARY KEY,
    digest INTEGER NOT NULL,
    state INTEGER NOT NULL,
    at TEXT NOT NULL,
    is_complete INTEGER NOT NULL,
    is_exact INTEGER NOT NULL,
    has_lapsed INTEGER NOT NULL,
    is_uncollected INTEGER NOT NULL,
    cases_hold INTEGER NOT NULL,
    reads TEXT NOT NULL,
    reading_cases TEXT,
    command TEXT,
    functions BLOB NOT NULL,
    outside_cases BLOB NOT NULL,
    cases BLOB NOT NULL,
    failed_cases BLOB NOT NULL,
    lapsed_cases BLOB NOT NULL,
    spawning_cases BLOB
) STRICT;

CREATE TABLE results (
    path TEXT PRIMARY KEY,
    digest INTEGER NOT NULL,
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    skipped INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE cases (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    outcome TEXT NOT NULL,
    seconds REAL NOT NULL,
    is_flaky INTEGER NOT NULL,
    state INTEGER NOT NULL,
    at TEXT NOT NULL
) STRICT;
CREATE INDEX cases_by_path ON cases (path);
CREATE INDEX flaky_cases ON cases (path, name) WHERE is_flaky;

CREATE TABLE function_cases (
    function_id INTEGER PRIMARY KEY,
    cases BLOB NOT NULL
) STRICT;

CREATE TABLE lines (
    key INTEGER PRIMARY KEY,
    file TEXT NOT NULL,
    file_digest INTEGER NOT NULL,
    first_id INTEGER NOT NULL,
    was_watched INTEGER NOT NULL,
    was_text_taken INTEGER NOT NULL,
    is_settled INTEGER NOT NULL,
    state INTEGER NOT NULL,
    positions BLOB NOT NULL,
    ran_untraced BLOB NOT NULL
) STRICT;

CREATE TABLE test_lines (
    path TEXT PRIMARY KEY,
    digest INTEGER NOT NULL,
    is_complete INTEGER NOT NULL,
    lines BLOB NOT NULL
) STRICT;

CREATE TABLE mutants (
    key INTEGER PRIMARY KEY,
    owner INTEGER NOT NULL,
    file TEXT,
    is_in_signature INTEGER NOT NULL,
    siblings INTEGER NOT NULL,
    line INTEGER NOT NULL,
    operator TEXT NOT NULL,
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    status TEXT NOT NULL,
    tests TEXT NOT NULL,
    basis INTEGER NOT NULL,
    at TEXT NOT NULL
) STRICT;
CREATE INDEX mutants_by_owner ON mutants (owner);
