-- racetape-db(5) documents the views. The tables may change with user_version.

CREATE TABLE recording (
    command TEXT NOT NULL,
    exit_status INTEGER,
    recorder_version TEXT NOT NULL,
    analyzer_version TEXT NOT NULL
);

CREATE TABLE problems (message TEXT NOT NULL);

CREATE TABLE processes (
    id INTEGER PRIMARY KEY,
    pid INTEGER NOT NULL,
    program TEXT NOT NULL,
    device TEXT
);

CREATE TABLE kernels (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    engine TEXT,
    engine_reason TEXT
);

CREATE TABLE frames (
    id INTEGER PRIMARY KEY,
    caller_id INTEGER REFERENCES frames,
    function TEXT,
    file TEXT,
    line INTEGER,
    source TEXT,
    module TEXT,
    offset INTEGER NOT NULL,
    is_system INTEGER NOT NULL
);

CREATE TABLE launches (
    id INTEGER PRIMARY KEY,
    process_id INTEGER NOT NULL REFERENCES processes,
    kernel_id INTEGER NOT NULL REFERENCES kernels,
    frame_id INTEGER REFERENCES frames,
    grid_x INTEGER, grid_y INTEGER, grid_z INTEGER,
    block_x INTEGER, block_y INTEGER, block_z INTEGER,
    warp_events INTEGER NOT NULL
);

CREATE TABLE gaps (
    launch_id INTEGER NOT NULL REFERENCES launches,
    reason TEXT NOT NULL,
    hides_order INTEGER NOT NULL
);

CREATE TABLE findings (
    id INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL UNIQUE,
    class TEXT NOT NULL,
    kind TEXT NOT NULL,
    space TEXT NOT NULL,
    severity TEXT NOT NULL,
    kernel_id INTEGER REFERENCES kernels,
    frame1_id INTEGER REFERENCES frames,
    frame2_id INTEGER REFERENCES frames,
    occurrences INTEGER NOT NULL
);

CREATE TABLE sightings (
    finding_id INTEGER NOT NULL REFERENCES findings,
    kernel_id INTEGER NOT NULL REFERENCES kernels,
    occurrences INTEGER NOT NULL,
    PRIMARY KEY (finding_id, kernel_id)
) WITHOUT ROWID;

-- The first of a finding is the one that its row describes. Blocks and threads are linear numbers.
CREATE TABLE examples (
    id INTEGER PRIMARY KEY,
    finding_id INTEGER NOT NULL REFERENCES findings,
    severity TEXT NOT NULL,
    between_what TEXT,
    launch_id INTEGER REFERENCES launches,
    call TEXT,
    address INTEGER,
    variable TEXT,
    offset INTEGER,
    size INTEGER,
    allocation_frame_id INTEGER REFERENCES frames,
    cause TEXT
);
CREATE INDEX examples_by_finding ON examples (finding_id);

CREATE TABLE sides (
    example_id INTEGER NOT NULL REFERENCES examples,
    side INTEGER NOT NULL,
    role TEXT NOT NULL,
    frame_id INTEGER REFERENCES frames,
    user_frame_id INTEGER REFERENCES frames,
    block INTEGER,
    thread INTEGER,
    launch_id INTEGER REFERENCES launches,
    work TEXT,
    PRIMARY KEY (example_id, side)
) WITHOUT ROWID;

CREATE VIEW hazards AS
SELECT f.id, f.fingerprint, f.class, f.kind, f.space, f.severity, k.name AS kernel,
       a.file AS file1, a.line AS line1, b.file AS file2, b.line AS line2, f.occurrences,
       coalesce(a.function, a.module) AS function1, a.offset AS offset1,
       coalesce(b.function, b.module) AS function2, b.offset AS offset2,
       (SELECT variable FROM examples WHERE finding_id = f.id ORDER BY id) AS variable
FROM findings f
LEFT JOIN kernels k ON k.id = f.kernel_id
LEFT JOIN frames a ON a.id = f.frame1_id
LEFT JOIN frames b ON b.id = f.frame2_id;

CREATE VIEW witnesses AS
SELECT e.id, e.finding_id AS hazard, e.severity, e.between_what, e.launch_id AS launch,
       k.name AS kernel, e.call, e.address, e.variable, e.offset, e.size,
       l.frame_id AS launch_stack, e.allocation_frame_id AS allocation_stack, e.cause
FROM examples e
LEFT JOIN launches l ON l.id = e.launch_id
LEFT JOIN kernels k ON k.id = l.kernel_id;

CREATE VIEW witness_sides AS
SELECT s.example_id AS witness, s.side, s.role,
       coalesce(u.function, u.module) AS function, u.file, u.line, u.offset, u.source,
       '(' || (s.block % l.grid_x) || ',' || (s.block / l.grid_x % l.grid_y) || ','
           || (s.block / l.grid_x / l.grid_y) || ')' AS block,
       '(' || (s.thread % l.block_x) || ',' || (s.thread / l.block_x % l.block_y) || ','
           || (s.thread / l.block_x / l.block_y) || ')' AS thread,
       s.frame_id AS stack, s.launch_id AS launch, k.name AS kernel, l.frame_id AS launch_stack,
       s.work
FROM sides s
LEFT JOIN launches l ON l.id = s.launch_id
LEFT JOIN kernels k ON k.id = l.kernel_id
LEFT JOIN frames u ON u.id = s.user_frame_id;

CREATE VIEW hazards_by_kernel AS
SELECT k.name AS kernel, count(*) AS hazards, sum(f.severity = 'error') AS errors,
       sum(f.severity = 'warning') AS warnings, sum(s.occurrences) AS occurrences
FROM sightings s
JOIN findings f ON f.id = s.finding_id
JOIN kernels k ON k.id = s.kernel_id
GROUP BY k.id;

CREATE VIEW hazards_by_line AS
SELECT file, line, count(*) AS hazards, sum(severity = 'error') AS errors,
       sum(severity = 'warning') AS warnings, sum(occurrences) AS occurrences
FROM (SELECT id, severity, occurrences, file1 AS file, line1 AS line FROM hazards
      UNION SELECT id, severity, occurrences, file2, line2 FROM hazards)
WHERE file IS NOT NULL
GROUP BY file, line;

CREATE VIEW hazards_by_variable AS
SELECT variable, space, count(*) AS hazards, sum(severity = 'error') AS errors,
       sum(severity = 'warning') AS warnings, sum(occurrences) AS occurrences
FROM (SELECT DISTINCT f.id, e.variable, f.space, f.severity, f.occurrences
      FROM findings f JOIN examples e ON e.finding_id = f.id
      WHERE f.space != 'none')
GROUP BY variable, space;

CREATE VIEW unchecked AS
SELECT k.name AS kernel, g.reason, count(*) AS launches, g.hides_order AS wholly
FROM gaps g
JOIN launches l ON l.id = g.launch_id
JOIN kernels k ON k.id = l.kernel_id
GROUP BY k.id, g.reason;

CREATE VIEW summary AS
SELECT command, exit_status,
       (SELECT count(*) FROM findings WHERE severity = 'error') AS errors,
       (SELECT count(*) FROM findings WHERE severity = 'warning') AS warnings,
       (SELECT count(*) FROM findings WHERE severity = 'info') AS infos,
       (SELECT count(DISTINCT kernel_id) FROM launches) AS kernels,
       (SELECT count(*) FROM launches) AS launches,
       (SELECT count(DISTINCT kernel) FROM unchecked) AS unchecked_kernels,
       NOT EXISTS (SELECT 1 FROM problems) AS whole
FROM recording;
