-- The temporary tables of a triage. matching.sql and baseline.sql fill them.

PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -65536;

CREATE TEMP TABLE settings (suppressions_file TEXT, baseline_file TEXT, fail_on TEXT NOT NULL);

CREATE TEMP TABLE severities (severity TEXT PRIMARY KEY, level INTEGER NOT NULL);
INSERT INTO severities VALUES ('info', 1), ('warning', 2), ('error', 3), ('never', 4);

-- The id is the line in their file.
CREATE TEMP TABLE suppressions (
    id INTEGER PRIMARY KEY,
    fingerprint TEXT, kernel TEXT, file TEXT, line INTEGER, library TEXT, class TEXT,
    reason TEXT NOT NULL
);

CREATE TEMP TABLE matches (
    hazard INTEGER NOT NULL,
    suppression INTEGER NOT NULL,
    PRIMARY KEY (hazard, suppression)
) WITHOUT ROWID;

-- For each hazard the reason of its first suppression, and with a baseline 'new' or 'unchanged'.
CREATE TEMP TABLE statuses (hazard INTEGER PRIMARY KEY, suppressed TEXT, change TEXT);
INSERT INTO statuses (hazard) SELECT id FROM findings;

-- The hazards that only the baseline has. A gap tells why this run could not have shown one,
-- which is then not covered. Without a gap it is fixed.
CREATE TEMP TABLE baseline_only (hazard INTEGER PRIMARY KEY, gap TEXT);

CREATE TEMP VIEW totals AS
SELECT count(suppressed) AS suppressed,
       count(*) FILTER (WHERE suppressed IS NULL AND severity = 'error') AS errors,
       count(*) FILTER (WHERE suppressed IS NULL AND severity = 'warning') AS warnings,
       count(*) FILTER (WHERE suppressed IS NULL AND severity = 'info') AS infos,
       count(*) FILTER (WHERE suppressed IS NULL AND change = 'new') AS new,
       count(*) FILTER (WHERE suppressed IS NULL AND change = 'unchanged') AS unchanged,
       (SELECT count(*) - count(gap) FROM baseline_only) AS fixed,
       (SELECT count(gap) FROM baseline_only) AS not_covered,
       count(*) FILTER (
           WHERE suppressed IS NULL AND change IS NOT 'unchanged'
             AND level >= (SELECT level FROM settings JOIN severities ON severity = fail_on)
       ) AS failing
FROM statuses JOIN findings ON id = hazard JOIN severities USING (severity);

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

-- Where an older database lacks the column, its name means the outer query's.
CREATE TEMP VIEW sharing AS
SELECT EXISTS (SELECT 1 FROM main.processes WHERE shares_memory) AS is_shared
FROM (SELECT 0 AS shares_memory);

-- For sentences, in which an access of the host is no launch.
CREATE TEMP VIEW worded_witnesses AS
SELECT *, iif(EXISTS (SELECT 1 FROM main.sides WHERE example_id = w.id AND work GLOB 'host *'),
              'the host and the GPU', between_what) AS between_whom
FROM main.witnesses w;
