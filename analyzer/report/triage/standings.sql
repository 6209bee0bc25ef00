PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -65536;

CREATE TEMP TABLE settings (suppressions_file TEXT, baseline_file TEXT, fail_on TEXT NOT NULL);

CREATE TEMP TABLE severities (severity TEXT PRIMARY KEY, gravity INTEGER NOT NULL);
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
CREATE TEMP TABLE standings (hazard INTEGER PRIMARY KEY, suppressed TEXT, change TEXT);
INSERT INTO standings (hazard) SELECT id FROM findings;

-- The hazards that only the baseline has. With a doubt they are not covered, and otherwise fixed.
CREATE TEMP TABLE bygones (hazard INTEGER PRIMARY KEY, doubt TEXT);

CREATE TEMP VIEW tally AS
SELECT count(suppressed) AS suppressed,
       count(*) FILTER (WHERE suppressed IS NULL AND severity = 'error') AS errors,
       count(*) FILTER (WHERE suppressed IS NULL AND severity = 'warning') AS warnings,
       count(*) FILTER (WHERE suppressed IS NULL AND severity = 'info') AS infos,
       count(*) FILTER (WHERE suppressed IS NULL AND change = 'new') AS new,
       count(*) FILTER (WHERE suppressed IS NULL AND change = 'unchanged') AS unchanged,
       (SELECT count(*) - count(doubt) FROM bygones) AS fixed,
       (SELECT count(doubt) FROM bygones) AS not_covered,
       count(*) FILTER (
           WHERE suppressed IS NULL AND change IS NOT 'unchanged'
             AND gravity >= (SELECT gravity FROM settings JOIN severities ON severity = fail_on)
       ) AS failing
FROM standings JOIN findings ON id = hazard JOIN severities USING (severity);
