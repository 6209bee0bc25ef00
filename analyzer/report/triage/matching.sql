-- A suppression matches a hazard that meets all of its conditions.

DELETE FROM matches;
DELETE FROM gap_matches;
DELETE FROM named;

-- Where a name has its lists, a star is a pointer.
WITH names AS MATERIALIZED (
    SELECT *, scoped_name(name) AS scoped, instance_name(name) AS instance FROM kernels)
INSERT INTO named
SELECT r.id, n.id FROM suppressions r CROSS JOIN names n
WHERE r.kernel IS NOT NULL
  AND (r.kernel IN (name, short_name, instance) OR 'void ' || r.kernel = name
       OR scoped GLOB glob_of(r.kernel));

INSERT INTO gap_matches
SELECT g.id, r.id
FROM suppressions r JOIN named ON suppression = r.id JOIN kernels k ON k.id = kernel_id
JOIN gap_statuses g ON g.kernel = k.name
WHERE class = 'unchecked' AND g.reason GLOB glob_of(coalesce(gap, '*'));

UPDATE gap_statuses SET suppressed = (
    SELECT r.reason FROM gap_matches m JOIN suppressions r ON r.id = suppression
    WHERE m.gap = gap_statuses.id ORDER BY r.id);

WITH
-- A side that is a call has no kernel.
parts (hazard, kernel_id) AS (
    SELECT finding_id, kernel_id FROM sightings
    UNION
    SELECT finding_id, kernel_id
    FROM examples e JOIN sides s ON example_id = e.id LEFT JOIN launches l ON l.id = s.launch_id
),
rules AS MATERIALIZED (
    SELECT id, fingerprint, kernel, line, class, kind, space,
           iif(lasting_path(file) GLOB '/*', '/', '*/') || glob_of(clean_path(lasting_path(file)))
               AS file_glob,
           glob_of(lower(substr(library, 1, instr(library || '.so', '.so') - 1))) AS library_glob
    FROM suppressions
),
in_kernels (suppression, hazard) AS MATERIALIZED (
    SELECT suppression, hazard
    FROM (SELECT *, count(*) OVER (PARTITION BY hazard) AS part_count FROM parts)
    JOIN named USING (kernel_id)
    GROUP BY suppression, hazard
    HAVING count(*) = part_count
),
targets AS MATERIALIZED (
    SELECT id, fingerprint, class, kind, space, lower(library) AS library, line1, line2,
           '/' || clean_path(file1) AS path1, '/' || clean_path(file2) AS path2,
           (SELECT max(between_what) FROM examples WHERE finding_id = h.id) IS NULL AS has_one_side
    FROM hazards h
),
candidates (suppression, hazard) AS (
    SELECT r.id, f.id FROM rules r JOIN findings f USING (fingerprint)
    UNION ALL
    SELECT suppression, hazard FROM in_kernels JOIN rules ON id = suppression
    WHERE fingerprint IS NULL
    UNION ALL
    SELECT r.id, f.id FROM rules r CROSS JOIN findings f
    WHERE r.fingerprint IS NULL AND r.kernel IS NULL
)
INSERT INTO matches
SELECT h.id, r.id
FROM candidates c
CROSS JOIN rules r ON r.id = c.suppression
CROSS JOIN targets h ON h.id = c.hazard
WHERE (r.class IS NULL OR r.class = h.class)
  AND (r.kind IS NULL OR r.kind = lower(h.kind))
  AND (r.space IS NULL OR r.space = h.space)
  AND (r.kernel IS NULL OR (r.id, h.id) IN in_kernels)
  AND (library_glob IS NULL OR library GLOB library_glob OR library GLOB 'lib' || library_glob)
  AND CASE WHEN file_glob IS NULL THEN 1
           WHEN r.line IS NULL THEN path1 GLOB file_glob AND (has_one_side OR path2 GLOB file_glob)
           ELSE (line1 = r.line AND path1 GLOB file_glob)
                OR (line2 = r.line AND path2 GLOB file_glob) END;

UPDATE statuses SET suppressed = (
    SELECT reason FROM matches m JOIN suppressions ON id = suppression
    WHERE m.hazard = statuses.hazard ORDER BY id);
