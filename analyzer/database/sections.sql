-- Tests and NVTX ranges. A section is a test, or a range within its outer section. Each process has
-- its own, and the views join them by their names.

CREATE TABLE sections (
    id INTEGER PRIMARY KEY,
    outer_id INTEGER REFERENCES sections,
    test TEXT, -- That it is, or lies in.
    range_name TEXT,
    domain TEXT
);

CREATE TABLE section_findings (
    finding_id INTEGER NOT NULL REFERENCES findings,
    section_id INTEGER NOT NULL REFERENCES sections,
    PRIMARY KEY (finding_id, section_id)
) WITHOUT ROWID;

-- Only for the calls within a section.
CREATE TABLE section_launches (
    section_id INTEGER NOT NULL REFERENCES sections,
    launch_id INTEGER NOT NULL REFERENCES launches,
    PRIMARY KEY (section_id, launch_id)
) WITHOUT ROWID;

CREATE TABLE transfers (
    section_id INTEGER NOT NULL REFERENCES sections,
    work TEXT NOT NULL,
    frame_id INTEGER REFERENCES frames,
    user_frame_id INTEGER REFERENCES frames,
    calls INTEGER NOT NULL,
    bytes INTEGER NOT NULL
);
CREATE INDEX transfers_by_section ON transfers (section_id);

-- Each section with each range that it is, or lies in.
CREATE VIEW sections_in_ranges AS
WITH RECURSIVE outward (section_id, id) AS (
    SELECT id, id FROM sections
    UNION ALL
    SELECT section_id, outer_id FROM outward JOIN sections USING (id) WHERE outer_id < id
)
SELECT DISTINCT section_id, range_name AS range, domain
FROM outward JOIN sections USING (id) WHERE range_name IS NOT NULL;

CREATE VIEW test_hazards AS
SELECT DISTINCT test, finding_id AS hazard
FROM section_findings JOIN sections ON id = section_id WHERE test IS NOT NULL;

CREATE VIEW range_hazards AS
SELECT DISTINCT range, domain, finding_id AS hazard
FROM section_findings JOIN sections_in_ranges USING (section_id);

CREATE VIEW test_launches AS
SELECT test, l.id AS launch, k.name AS kernel
FROM sections s
JOIN section_launches ON section_id = s.id
JOIN launches l ON l.id = launch_id
JOIN kernels k ON k.id = l.kernel_id
WHERE test IS NOT NULL;

CREATE VIEW range_launches AS
SELECT range, domain, l.id AS launch, k.name AS kernel
FROM sections_in_ranges
JOIN section_launches USING (section_id)
JOIN launches l ON l.id = launch_id
JOIN kernels k ON k.id = l.kernel_id;

CREATE VIEW test_copies AS
SELECT test, work, file, line, frame_id AS stack, sum(calls) AS copies, sum(bytes) AS bytes
FROM transfers JOIN sections s ON s.id = section_id LEFT JOIN frames f ON f.id = user_frame_id
WHERE test IS NOT NULL
GROUP BY test, work, frame_id;

CREATE VIEW range_copies AS
SELECT range, domain, work, file, line, frame_id AS stack, sum(calls) AS copies, sum(bytes) AS bytes
FROM transfers JOIN sections_in_ranges USING (section_id) LEFT JOIN frames f ON f.id = user_frame_id
GROUP BY range, domain, work, frame_id;

CREATE VIEW tests AS
SELECT test, sum(launches) AS launches, sum(copies) AS copies, count(severity) AS hazards,
       sum(severity IS 'error') AS errors, sum(severity IS 'warning') AS warnings
FROM (SELECT test, 0 AS launches, 0 AS copies, NULL AS severity FROM sections WHERE test IS NOT NULL
      UNION ALL SELECT test, 1, 0, NULL FROM test_launches
      UNION ALL SELECT test, 0, copies, NULL FROM test_copies
      UNION ALL SELECT test, 0, 0, severity FROM test_hazards JOIN findings ON id = hazard)
GROUP BY test;

CREATE VIEW ranges AS
SELECT range, domain, sum(launches) AS launches, sum(copies) AS copies, count(severity) AS hazards,
       sum(severity IS 'error') AS errors, sum(severity IS 'warning') AS warnings
FROM (SELECT range_name AS range, domain, 0 AS launches, 0 AS copies, NULL AS severity
      FROM sections WHERE range_name IS NOT NULL
      UNION ALL SELECT range, domain, 1, 0, NULL FROM range_launches
      UNION ALL SELECT range, domain, 0, copies, NULL FROM range_copies
      UNION ALL SELECT range, domain, 0, 0, severity FROM range_hazards JOIN findings ON id = hazard)
GROUP BY range, domain;
