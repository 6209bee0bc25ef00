-- The temporary tables of a triage. The other scripts of this folder fill them.
--
-- Where an older database lacks a column, its name means the column of an outer query.
-- CROSS JOIN keeps the left table in the outer loop, as statuses may have only one test's hazards.

PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -65536;

CREATE TEMP TABLE settings (
    suppressions_file TEXT, baseline_file TEXT, fail_on TEXT NOT NULL,
    includes_libraries INTEGER NOT NULL, shows_infos INTEGER NOT NULL,
    allows_unchecked INTEGER NOT NULL, only_test TEXT
);

CREATE TEMP TABLE severities (severity TEXT PRIMARY KEY, level INTEGER NOT NULL);
INSERT INTO severities VALUES ('info', 1), ('warning', 2), ('error', 3), ('never', 4);

-- The id is the line in their file.
CREATE TEMP TABLE suppressions (
    id INTEGER PRIMARY KEY,
    fingerprint TEXT, kernel TEXT, file TEXT, line INTEGER, library TEXT, class TEXT,
    kind TEXT, space TEXT, gap TEXT,
    reason TEXT NOT NULL
);

-- The kernels that a suppression names.
CREATE TEMP TABLE named (
    suppression INTEGER NOT NULL, kernel_id INTEGER NOT NULL, PRIMARY KEY (suppression, kernel_id)
) WITHOUT ROWID;

CREATE TEMP TABLE matches (
    hazard INTEGER NOT NULL,
    suppression INTEGER NOT NULL,
    PRIMARY KEY (hazard, suppression)
) WITHOUT ROWID;

-- For each hazard the reason of its first suppression, and with a baseline 'new' or 'unchanged'.
-- Reports show it with its leader. An internal one lies inside a library, and does not count.
CREATE TEMP TABLE statuses (
    hazard INTEGER PRIMARY KEY, suppressed TEXT, change TEXT, whose TEXT, known_as TEXT,
    cause INTEGER, leader INTEGER, is_internal INTEGER
);
CREATE INDEX temp.statuses_by_leader ON statuses (leader) WHERE leader IS NOT NULL;

CREATE TEMP VIEW ownerships (hazard, whose, known_as, cause) AS
SELECT hazard, (SELECT owner FROM main.hazards WHERE id = hazard),
       (SELECT known FROM main.hazards WHERE id = hazard),
       (SELECT cause_id FROM main.hazards WHERE id = hazard)
FROM (SELECT id AS hazard, 'user' AS owner, NULL AS known, id AS cause_id FROM findings);

-- The same for each row of the view unchecked.
CREATE TEMP TABLE gap_statuses (
    id INTEGER PRIMARY KEY, kernel TEXT, reason TEXT, launches INTEGER, wholly INTEGER, whose TEXT,
    suppressed TEXT, change TEXT, is_internal INTEGER
);

CREATE TEMP TABLE gap_matches (
    gap INTEGER NOT NULL, suppression INTEGER NOT NULL, PRIMARY KEY (gap, suppression)
) WITHOUT ROWID;

CREATE TEMP TABLE test_counts (test TEXT PRIMARY KEY, launches INTEGER NOT NULL) WITHOUT ROWID;
CREATE TEMP TABLE hazards_of_tests (hazard INTEGER, test TEXT, PRIMARY KEY (hazard, test)) WITHOUT ROWID;
CREATE INDEX temp.hazards_by_test ON hazards_of_tests (test);
CREATE TEMP TABLE gaps_of_tests (
    test TEXT, gap INTEGER, launches INTEGER, PRIMARY KEY (test, gap)
) WITHOUT ROWID;

-- How many tests have one of these hazards, as far as a report has asked.
CREATE TEMP TABLE counts_of_tests (hazards TEXT PRIMARY KEY, tests INTEGER NOT NULL) WITHOUT ROWID;

CREATE TEMP VIEW open_gaps AS
SELECT * FROM gap_statuses WHERE NOT is_internal AND suppressed IS NULL AND change IS NOT 'unchanged';

-- The hazards that a text report shows, in full or in a line for their kernel.
CREATE TEMP VIEW shown_hazards AS
SELECT h.*, s.*
FROM statuses s CROSS JOIN main.hazards h ON hazard = id, settings
WHERE suppressed IS NULL AND change IS NOT 'unchanged'
  AND (severity != 'info' OR shows_infos OR fail_on = 'info');

-- The hazards that only the baseline has. A gap tells why this run could not have shown one,
-- which is then not covered. Without a gap it is fixed.
CREATE TEMP TABLE baseline_only (hazard INTEGER PRIMARY KEY, gap TEXT);

CREATE TEMP VIEW failing_hazards AS
SELECT hazard FROM statuses CROSS JOIN findings ON id = hazard JOIN severities USING (severity)
WHERE suppressed IS NULL AND change IS NOT 'unchanged' AND NOT is_internal
  AND level >= (SELECT level FROM settings JOIN severities ON severity = fail_on);

CREATE TEMP VIEW failing_tests AS
SELECT test FROM hazards_of_tests WHERE +hazard IN failing_hazards
UNION SELECT test FROM gaps_of_tests JOIN open_gaps ON id = gap, settings WHERE NOT allows_unchecked;

CREATE TEMP VIEW totals AS
SELECT count(suppressed) AS suppressed,
       count(*) FILTER (WHERE is_counted AND severity = 'error') AS errors,
       count(*) FILTER (WHERE is_counted AND severity = 'warning') AS warnings,
       count(*) FILTER (WHERE suppressed IS NULL AND severity = 'info') AS infos,
       count(*) FILTER (WHERE suppressed IS NULL AND NOT is_internal AND leader != id) AS effects,
       count(*) FILTER (WHERE suppressed IS NULL AND is_internal AND severity != 'info') AS internal,
       (SELECT count(DISTINCT kernel) FROM open_gaps) AS open_kernels,
       count(*) FILTER (WHERE suppressed IS NULL AND change = 'new') AS new,
       count(*) FILTER (WHERE suppressed IS NULL AND change = 'unchanged') AS unchanged,
       (SELECT count(*) - count(gap) FROM baseline_only) AS fixed,
       (SELECT count(gap) FROM baseline_only) AS not_covered,
       (SELECT count(*) FROM failing_hazards) AS failing
FROM (SELECT *, suppressed IS NULL AND NOT is_internal AND leader = hazard AS is_counted
      FROM statuses)
CROSS JOIN findings ON id = hazard;

CREATE TEMP VIEW completeness AS
SELECT NOT whole OR (launches = 0 AND only_test IS NULL)
       OR ((stopped_at_limit OR EXISTS (SELECT 1 FROM open_gaps)) AND NOT allows_unchecked)
       AS is_incomplete
FROM summary, settings;

-- An older racetape has left secrets in the command. A program that is cut short, unlike one that
-- chose to fail, has not done all its work. A shell reports a signal as 128 plus its number.
CREATE TEMP VIEW program AS
SELECT without_secrets(command) AS command_line, timed_out OR signal NOTNULL AS is_cut_short,
       CASE WHEN timed_out THEN 'timed out'
            WHEN signal IN (1, 2, 9, 15) THEN 'was killed'
            WHEN signal THEN 'crashed'
            WHEN exit_status THEN 'failed' END AS failure,
       CASE WHEN timed_out THEN 'ended at the timeout'
            WHEN exit_status THEN 'failed with status ' || exit_status
                                      || coalesce(': ' || signal_name(signal), '') END AS ending
FROM (SELECT *, iif(exit_status BETWEEN 129 AND 192, exit_status - 128, NULL) AS signal
      FROM main.recording);

CREATE TEMP VIEW sharing AS
SELECT EXISTS (SELECT 1 FROM main.processes WHERE shares_memory) AS is_shared
FROM (SELECT 0 AS shares_memory);

-- A side on the host has no use for its offset.
CREATE TEMP VIEW worded_sides AS
SELECT v.*, iif(launch IS NULL, NULL, offset) AS code_offset,
       (SELECT (SELECT stream FROM main.sides WHERE example_id = v.witness AND side = v.side)
        FROM (SELECT NULL AS stream)) AS stream_number,
       (SELECT file FROM main.sides JOIN main.frames ON id = user_frame_id
        WHERE example_id = v.witness AND side = v.side) AS own_file
FROM main.witness_sides v;

CREATE TEMP VIEW worded_timelines AS
SELECT t.*, iif(f.module IS NULL, t.offset, NULL) AS code_offset
FROM main.timelines t
JOIN main.moments m ON m.finding_id = hazard AND m.step = t.step
LEFT JOIN main.frames f ON f.id = m.frame_id;

-- For sentences, in which an access of the host is no launch.
CREATE TEMP VIEW worded_witnesses AS
SELECT *, iif(EXISTS (SELECT 1 FROM main.sides WHERE example_id = w.id AND work GLOB 'host *'),
              'the host and the GPU', between_what) AS between_whom
FROM main.witnesses w;
