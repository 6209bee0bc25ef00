-- A suppression matches a hazard that meets all of its conditions.

DELETE FROM matches;
DELETE FROM gap_matches;
DELETE FROM named;

-- Where a name has its lists, a star is a pointer. A pattern is tried only on the names that begin
-- as it does, which sort between that and the same with the highest byte.
CREATE TEMP TABLE names AS
SELECT id, name, short_name, scoped_name(name) AS scoped, instance_name(name) AS instance
FROM (SELECT 1 FROM suppressions WHERE kernel IS NOT NULL LIMIT 1) CROSS JOIN kernels;
CREATE INDEX temp.names_by_scoped ON names (scoped);

WITH
spellings (id, spelling) AS MATERIALIZED (
    SELECT id, name FROM names UNION SELECT id, short_name FROM names
    UNION SELECT id, instance FROM names UNION SELECT id, scoped FROM names
    UNION SELECT id, substr(name, length('void ') + 1) FROM names WHERE name GLOB 'void *'
),
patterns AS MATERIALIZED (
    SELECT id, glob_of(kernel) AS pattern, substr(kernel, 1, instr(kernel, '*') - 1) AS start
    FROM suppressions WHERE instr(kernel, '*')
)
INSERT INTO named
SELECT r.id, s.id FROM spellings s JOIN suppressions r ON r.kernel = spelling
UNION
SELECT r.id, n.id
FROM patterns r CROSS JOIN names n ON scoped BETWEEN start AND start || CAST(x'ff' AS TEXT)
WHERE scoped GLOB pattern;

INSERT INTO gap_matches
SELECT g.id, r.id
FROM suppressions r JOIN named ON suppression = r.id JOIN kernels k ON k.id = kernel_id
JOIN gap_statuses g ON g.kernel = k.name
WHERE class = 'unchecked' AND g.reason GLOB glob_of(coalesce(gap, '*'));

UPDATE gap_statuses SET suppressed = (
    SELECT r.reason FROM gap_matches m JOIN suppressions r ON r.id = suppression
    WHERE m.gap = gap_statuses.id ORDER BY r.id);

-- Each is tried only on the hazards that meet the narrowest of its conditions.
CREATE TEMP TABLE rules AS
SELECT *, CASE WHEN fingerprint IS NOT NULL THEN 'fingerprint'
               WHEN NOT instr(last_name, '*') AND line IS NOT NULL THEN 'line'
               WHEN kernel IS NOT NULL THEN 'kernel'
               WHEN NOT instr(last_name, '*') THEN 'file'
               ELSE 'none' END AS narrowest
FROM (SELECT id, fingerprint, kernel, line, class, kind, space,
             file_name(clean_path(lasting_path(file))) AS last_name,
             iif(lasting_path(file) GLOB '/*', '/', '*/') || glob_of(clean_path(lasting_path(file)))
                 AS file_glob,
             glob_of(lower(substr(library, 1, instr(library || '.so', '.so') - 1))) AS library_glob
      FROM suppressions WHERE class IS NOT 'unchecked');

-- The kernels of each hazard. A side that is a call has none, which is 0 here.
CREATE TEMP TABLE parts (hazard INTEGER, kernel_id INTEGER, PRIMARY KEY (hazard, kernel_id))
WITHOUT ROWID;
INSERT INTO parts
SELECT finding_id, kernel_id FROM (SELECT 1 FROM named LIMIT 1) CROSS JOIN sightings
UNION
SELECT finding_id, coalesce(kernel_id, 0)
FROM (SELECT 1 FROM named LIMIT 1) CROSS JOIN examples e
CROSS JOIN sides s ON example_id = e.id LEFT JOIN launches l ON l.id = s.launch_id;
CREATE INDEX temp.parts_by_kernel ON parts (kernel_id);

CREATE TEMP TABLE targets (
    id INTEGER PRIMARY KEY, class, kind, space, library, line1, line2, path1, path2, has_one_side
);
INSERT INTO targets
SELECT id, class, kind, space, lower(library), line1, line2,
       '/' || clean_path(file1), '/' || clean_path(file2),
       (SELECT max(between_what) FROM examples WHERE finding_id = h.id) IS NULL
FROM hazards h;

CREATE TEMP TABLE places AS
SELECT id AS hazard, file_name(iif(side = 1, path1, path2)) AS last_name,
       iif(side = 1, line1, line2) AS line
FROM (SELECT 1 FROM rules WHERE narrowest IN ('line', 'file') LIMIT 1)
CROSS JOIN (SELECT 1 AS side UNION SELECT 2) CROSS JOIN targets;
CREATE INDEX temp.places_by_name ON places (last_name, line);

WITH candidates AS (
    SELECT r.*, f.id AS hazard FROM rules r CROSS JOIN findings f USING (fingerprint)
    UNION ALL
    SELECT r.*, hazard FROM rules r CROSS JOIN places p
    ON p.last_name = r.last_name AND p.line = +r.line WHERE narrowest = 'line'
    UNION ALL
    SELECT r.*, hazard FROM rules r CROSS JOIN places USING (last_name) WHERE narrowest = 'file'
    UNION ALL
    SELECT r.*, hazard
    FROM rules r CROSS JOIN named ON suppression = r.id CROSS JOIN parts p USING (kernel_id)
    WHERE narrowest = 'kernel' AND kernel_id = (SELECT min(kernel_id) FROM parts WHERE hazard = p.hazard)
    UNION ALL
    SELECT r.*, f.id FROM rules r CROSS JOIN findings f WHERE narrowest = 'none'
)
INSERT OR IGNORE INTO matches
SELECT h.id, r.id
FROM candidates r CROSS JOIN targets h ON h.id = r.hazard
WHERE (r.class IS NULL OR r.class = h.class)
  AND (r.kind IS NULL OR r.kind = lower(h.kind))
  AND (r.space IS NULL OR r.space = h.space)
  AND (library_glob IS NULL OR library GLOB library_glob OR library GLOB 'lib' || library_glob)
  AND CASE WHEN file_glob IS NULL THEN 1
           WHEN r.line IS NULL THEN path1 GLOB file_glob AND (has_one_side OR path2 GLOB file_glob)
           ELSE (line1 = r.line AND path1 GLOB file_glob)
                OR (line2 = r.line AND path2 GLOB file_glob) END
  AND (r.kernel IS NULL OR (EXISTS (SELECT 1 FROM parts WHERE hazard = h.id) AND NOT EXISTS (
      SELECT 1 FROM parts p LEFT JOIN named n ON suppression = r.id AND n.kernel_id = p.kernel_id
      WHERE p.hazard = h.id AND suppression IS NULL)));

UPDATE statuses SET suppressed = (
    SELECT reason FROM matches m JOIN suppressions ON id = suppression
    WHERE m.hazard = statuses.hazard ORDER BY suppression);

DROP TABLE names;
DROP TABLE rules;
DROP TABLE parts;
DROP TABLE targets;
DROP TABLE places;
