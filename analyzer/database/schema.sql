-- racetape-db(5) documents the views. The tables may change with user_version.

CREATE TABLE recording (
    command TEXT NOT NULL,
    exit_status INTEGER,
    recorder_version TEXT NOT NULL,
    analyzer_version TEXT NOT NULL,
    selection TEXT,
    timed_out INTEGER NOT NULL
);

-- See analyzer/sql/damage.h.
CREATE TABLE checksum (hashes BLOB NOT NULL);

CREATE TABLE problems (message TEXT NOT NULL);

CREATE TABLE processes (
    id INTEGER PRIMARY KEY,
    pid INTEGER NOT NULL,
    program TEXT NOT NULL,
    device TEXT,
    host TEXT,
    rank INTEGER,
    is_stopped INTEGER NOT NULL,
    dropped_launches INTEGER NOT NULL,
    shares_memory INTEGER NOT NULL
);

CREATE TABLE kernels (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    engine TEXT,
    engine_reason TEXT,
    short_name TEXT NOT NULL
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
    warp_events INTEGER NOT NULL,
    recorded_blocks INTEGER NOT NULL,
    only_space TEXT,
    is_cut_by_limit INTEGER NOT NULL,
    number INTEGER, -- In its process.
    original_id INTEGER REFERENCES launches -- Of a repeat.
);

-- So that a report need not read all launches. The reason is why they are recorded only in part.
CREATE TABLE launch_counts (
    kernel_id INTEGER NOT NULL REFERENCES kernels,
    reason TEXT,
    launches INTEGER NOT NULL,
    repeats INTEGER NOT NULL
);

CREATE TABLE launch_digests (
    launch_id INTEGER PRIMARY KEY REFERENCES launches,
    of_values INTEGER NOT NULL,
    of_placement INTEGER NOT NULL
);

CREATE TABLE omissions (
    kernel_id INTEGER NOT NULL REFERENCES kernels,
    reason TEXT NOT NULL,
    launches INTEGER NOT NULL,
    PRIMARY KEY (kernel_id, reason)
) WITHOUT ROWID;

CREATE TABLE stalls (
    launch_id INTEGER PRIMARY KEY REFERENCES launches,
    cause TEXT NOT NULL
);

CREATE TABLE waiters (
    launch_id INTEGER NOT NULL REFERENCES launches,
    frame_id INTEGER REFERENCES frames,
    block INTEGER NOT NULL,
    first_thread INTEGER NOT NULL,
    last_thread INTEGER NOT NULL
);

CREATE TABLE timings (
    kernel TEXT PRIMARY KEY,
    launches INTEGER NOT NULL,
    nanoseconds INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE samples (
    kernel TEXT NOT NULL,
    file TEXT,
    line INTEGER,
    samples INTEGER NOT NULL,
    at_memory INTEGER NOT NULL,
    at_barriers INTEGER NOT NULL
);
CREATE INDEX samples_by_line ON samples (line, kernel);

CREATE TABLE gaps (
    launch_id INTEGER NOT NULL REFERENCES launches,
    reason TEXT NOT NULL,
    hides_order INTEGER NOT NULL,
    is_internal INTEGER NOT NULL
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
    occurrences INTEGER NOT NULL,
    samples INTEGER
);

CREATE TABLE sightings (
    finding_id INTEGER NOT NULL REFERENCES findings,
    kernel_id INTEGER NOT NULL REFERENCES kernels,
    occurrences INTEGER NOT NULL,
    PRIMARY KEY (finding_id, kernel_id)
) WITHOUT ROWID;

-- Only for the findings that lie in libraries.
CREATE TABLE owners (
    finding_id INTEGER PRIMARY KEY REFERENCES findings,
    library TEXT,
    caller_frame_id INTEGER REFERENCES frames
);

-- Only for those whose owner is not the user.
CREATE TABLE attributions (
    finding_id INTEGER PRIMARY KEY REFERENCES findings,
    owner TEXT NOT NULL,
    known TEXT
);

-- The findings that the fix of another removes too. That one has no row here.
CREATE TABLE effects (
    finding_id INTEGER PRIMARY KEY REFERENCES findings,
    cause_id INTEGER NOT NULL REFERENCES findings
);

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
    cause TEXT,
    same_values INTEGER,
    value1 INTEGER,
    value2 INTEGER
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
    stream INTEGER,
    line_frame_id INTEGER REFERENCES frames, -- Of Python, for an instruction without a line.
    PRIMARY KEY (example_id, side)
) WITHOUT ROWID;

CREATE VIEW kernel_times AS
SELECT kernel, launches, nanoseconds,
       nanoseconds / (SELECT total(nanoseconds) FROM timings) AS time_share
FROM timings;

CREATE VIEW hazards AS
SELECT f.id, f.fingerprint, f.class, f.kind, f.space, f.severity, k.name AS kernel,
       a.file AS file1, a.line AS line1, b.file AS file2, b.line AS line2, f.occurrences,
       coalesce(a.function, a.module) AS function1, a.offset AS offset1,
       coalesce(b.function, b.module) AS function2, b.offset AS offset2,
       (SELECT variable FROM examples WHERE finding_id = f.id ORDER BY id) AS variable,
       t.time_share, f.samples,
       k.short_name AS short_kernel, o.library, c.file AS caller_file, c.line AS caller_line,
       coalesce(w.owner, 'user') AS owner, w.known, coalesce(e.cause_id, f.id) AS cause_id
FROM findings f
LEFT JOIN kernels k ON k.id = f.kernel_id
LEFT JOIN kernel_times t ON t.kernel = k.name
LEFT JOIN frames a ON a.id = f.frame1_id
LEFT JOIN frames b ON b.id = f.frame2_id
LEFT JOIN owners o ON o.finding_id = f.id
LEFT JOIN frames c ON c.id = o.caller_frame_id
LEFT JOIN attributions w ON w.finding_id = f.id
LEFT JOIN effects e ON e.finding_id = f.id;

CREATE VIEW causes AS
SELECT id, fingerprint, class, kind, space, severity, kernel, file1, line1, file2, line2, owner,
       hazards
FROM hazards
JOIN (SELECT cause_id AS id, count(*) AS hazards FROM hazards GROUP BY cause_id) USING (id);

CREATE VIEW witnesses AS
SELECT e.id, e.finding_id AS hazard, e.severity, e.between_what, e.launch_id AS launch,
       k.name AS kernel, e.call, e.address, e.variable, e.offset, e.size,
       l.frame_id AS launch_stack, e.allocation_frame_id AS allocation_stack, e.cause,
       e.same_values, e.value1, e.value2
FROM examples e
LEFT JOIN launches l ON l.id = e.launch_id
LEFT JOIN kernels k ON k.id = l.kernel_id;

CREATE VIEW witness_sides AS
SELECT s.example_id AS witness, s.side, s.role,
       coalesce(u.function, u.module) AS function, p.file, p.line, u.offset, p.source,
       '(' || (s.block % l.grid_x) || ',' || (s.block / l.grid_x % l.grid_y) || ','
           || (s.block / l.grid_x / l.grid_y) || ')' AS block,
       '(' || (s.thread % l.block_x) || ',' || (s.thread / l.block_x % l.block_y) || ','
           || (s.thread / l.block_x / l.block_y) || ')' AS thread,
       s.frame_id AS stack, s.launch_id AS launch, k.name AS kernel, l.frame_id AS launch_stack,
       s.work, s.stream
FROM sides s
LEFT JOIN launches l ON l.id = s.launch_id
LEFT JOIN kernels k ON k.id = l.kernel_id
LEFT JOIN frames u ON u.id = s.user_frame_id
LEFT JOIN frames p ON p.id = coalesce(s.line_frame_id, s.user_frame_id);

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
SELECT k.name AS kernel, g.reason, count(*) AS launches, g.hides_order AS wholly,
       iif(min(g.is_internal), 'library', 'user') AS owner
FROM gaps g
JOIN launches l ON l.id = g.launch_id
JOIN kernels k ON k.id = l.kernel_id
GROUP BY k.id, g.reason;

CREATE VIEW coverage AS
SELECT k.name AS kernel, sum(recorded + left_out) AS launches, sum(recorded) AS recorded,
       sum(in_part) AS in_part, sum(left_out) AS left_out, group_concat(DISTINCT reason) AS reasons
FROM (SELECT kernel_id, sum(launches) AS recorded, sum(launches * (reason NOTNULL)) AS in_part,
             0 AS left_out, reason
      FROM launch_counts
      GROUP BY kernel_id, reason
      UNION ALL SELECT kernel_id, 0, 0, launches, reason FROM omissions)
JOIN kernels k ON k.id = kernel_id
GROUP BY k.id;

CREATE VIEW digests AS
SELECT l.id AS launch, k.name AS kernel, printf('%016x', of_values) AS of_values,
       printf('%016x', of_placement) AS of_placement, l.frame_id AS launch_stack
FROM launch_digests
JOIN launches l ON l.id = launch_id
JOIN kernels k ON k.id = l.kernel_id;

CREATE VIEW stalled AS
SELECT l.id AS launch, k.name AS kernel, s.cause, l.frame_id AS launch_stack
FROM stalls s
JOIN launches l ON l.id = s.launch_id
JOIN kernels k ON k.id = l.kernel_id;

CREATE VIEW waiting_threads AS
SELECT w.launch_id AS launch, f.function, f.file, f.line, f.offset, f.source,
       '(' || (w.block % l.grid_x) || ',' || (w.block / l.grid_x % l.grid_y) || ','
           || (w.block / l.grid_x / l.grid_y) || ')' AS block,
       w.first_thread, w.last_thread
FROM waiters w
JOIN launches l ON l.id = w.launch_id
LEFT JOIN frames f ON f.id = w.frame_id;

CREATE VIEW summary AS
SELECT command, exit_status,
       (SELECT count(*) FROM findings WHERE severity = 'error') AS errors,
       (SELECT count(*) FROM findings WHERE severity = 'warning') AS warnings,
       (SELECT count(*) FROM findings WHERE severity = 'info') AS infos,
       (SELECT count(DISTINCT kernel_id) FROM launch_counts) AS kernels,
       (SELECT coalesce(sum(launches), 0) FROM launch_counts) AS launches,
       (SELECT count(DISTINCT kernel) FROM unchecked) AS unchecked_kernels,
       NOT EXISTS (SELECT 1 FROM problems) AS whole,
       selection,
       (SELECT coalesce(sum(launches), 0) FROM omissions)
           + (SELECT coalesce(sum(dropped_launches), 0) FROM processes) AS left_out_launches,
       EXISTS (SELECT 1 FROM processes WHERE is_stopped) AS stopped_at_limit,
       timed_out,
       EXISTS (SELECT 1 FROM processes WHERE shares_memory) AS shares_memory,
       (SELECT coalesce(sum(repeats), 0) FROM launch_counts) AS launches_repeated
FROM recording;
