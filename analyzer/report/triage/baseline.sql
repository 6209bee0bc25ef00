-- Compares with the database that is attached as baseline.

-- A hazard that has become more severe is new. So is one that lay inside a library, and no longer does.
UPDATE statuses SET change = iif(EXISTS (
    SELECT 1
    FROM main.findings n JOIN severities now ON now.severity = n.severity
    JOIN baseline.findings o USING (fingerprint) JOIN severities was ON was.severity = o.severity
    WHERE n.id = hazard AND was.level >= now.level
      AND (whose = 'library' OR 'library' != (
          SELECT (SELECT owner FROM baseline.hazards WHERE id = o.id) FROM (SELECT '' AS owner)))),
    'unchanged', 'new');

-- The same holds for a gap. An older database has no owners.
UPDATE gap_statuses SET change = iif(
    iif(whose = 'library', (kernel, reason) IN (SELECT kernel, reason FROM baseline.unchecked),
        (kernel, reason) IN (SELECT kernel, reason FROM baseline.unchecked WHERE owner = 'user')),
    'unchanged', 'new')
FROM (SELECT 'user' AS owner);

-- A hazard that is gone is fixed only if this run could have shown it.
WITH
new_kernels AS MATERIALIZED (
    SELECT kernel, instance_name(kernel) AS instance,
           kernel NOT IN (SELECT name FROM baseline.kernels) AS is_new,
           CASE WHEN recorded = 0 THEN 'was not recorded'
                WHEN reasons IS NOT NULL THEN 'was recorded only in part'
                WHEN kernel IN (SELECT kernel FROM main.unchecked) THEN 'was not checked in full'
           END AS gap
    FROM coverage
),
old_kernels AS MATERIALIZED (
    SELECT id, name, instance_name(name) AS instance,
           name NOT IN (SELECT kernel FROM new_kernels) AS is_gone
    FROM baseline.kernels
),
-- A kernel whose parameters changed is matched to a new one with its name and template arguments.
old_kernel_coverage (kernel_id, has_run, gap) AS MATERIALIZED (
    SELECT o.id, count(n.kernel) > 0,
           short_name(o.name) || ' ' || iif(count(n.kernel), max(gap), 'did not run')
    FROM old_kernels o
    LEFT JOIN new_kernels n
        ON n.instance = o.instance AND (n.kernel = o.name OR (is_gone AND is_new))
    GROUP BY o.id
),
old_sides AS MATERIALIZED (
    SELECT finding_id, kernel_id, between_what
    FROM baseline.examples e JOIN baseline.sides s ON example_id = e.id
    LEFT JOIN baseline.launches l ON l.id = s.launch_id
),
needs (hazard, kernel_gap, has_call, spans_launches) AS MATERIALIZED (
    SELECT finding_id, max(gap), max(kernel_id IS NULL), max(between_what IS 'launches')
    FROM (SELECT * FROM old_sides
          UNION ALL SELECT finding_id, kernel_id, NULL FROM baseline.sightings)
    LEFT JOIN old_kernel_coverage USING (kernel_id)
    GROUP BY finding_id
),
run (run_gap, call_gap, order_gap) AS MATERIALIZED (
    SELECT CASE WHEN NOT whole THEN 'the trace is not whole'
                WHEN launches = 0 THEN 'no kernel was recorded'
                WHEN stopped_at_limit
                     OR EXISTS (SELECT 1 FROM main.processes WHERE dropped_launches)
                    THEN 'the size limit cut the recording'
                WHEN exit_status != 0 AND launches + left_out_launches
                         < (SELECT launches + left_out_launches FROM baseline.summary)
                    THEN 'the program failed before it had come as far' END,
           -- The database lists no calls that went well, so the kernels stand for the path taken.
           CASE WHEN exit_status != 0 THEN 'the program failed, perhaps before the call'
                WHEN EXISTS (SELECT 1 FROM old_kernel_coverage WHERE NOT has_run)
                    THEN 'not all kernels ran again, so the call may not have been made'
                WHEN NOT EXISTS (SELECT 1 FROM old_kernel_coverage) AND NOT EXISTS (
                         SELECT file_name(file1) FROM baseline.hazards
                         INTERSECT SELECT file_name(file) FROM main.frames WHERE file IS NOT NULL)
                    THEN 'its file launched nothing, so the call may not have been made' END,
           (SELECT 'other work that bears on it was left out or not checked'
            FROM new_kernels WHERE gap IS NOT NULL)
    FROM summary
)
INSERT INTO baseline_only
SELECT id, coalesce(run_gap, kernel_gap, iif(has_call, call_gap, NULL),
                    iif(spans_launches OR (class = 'uninit' AND space = 'global'),
                        order_gap, NULL))
FROM run, baseline.findings LEFT JOIN needs ON hazard = id
WHERE fingerprint NOT IN (SELECT fingerprint FROM main.findings);

CREATE TEMP VIEW changes AS
SELECT iif(suppressed IS NULL, change, 'suppressed') AS change,
       iif(suppressed IS NULL, iif(change = 'new', 1, 3), 5) AS position, suppressed AS why,
       id, fingerprint, class, kind, space, severity, kernel,
       file1, line1, function1, offset1, file2, line2, function2, offset2, whose,
       (SELECT iif(module IS NULL, offset, NULL) FROM main.frames, main.findings f
        WHERE f.id = hazard AND frames.id = frame1_id) AS code_offset1,
       (SELECT iif(module IS NULL, offset, NULL) FROM main.frames, main.findings f
        WHERE f.id = hazard AND frames.id = frame2_id) AS code_offset2
FROM statuses CROSS JOIN main.hazards ON hazard = id
UNION ALL
SELECT iif(gap IS NULL, 'fixed', 'not covered'), iif(gap IS NULL, 2, 4), gap,
       id, fingerprint, class, kind, space, severity, kernel,
       file1, line1, function1, offset1, file2, line2, function2, offset2, NULL,
       (SELECT iif(module IS NULL, offset, NULL) FROM baseline.frames, baseline.findings f
        WHERE f.id = hazard AND frames.id = frame1_id),
       (SELECT iif(module IS NULL, offset, NULL) FROM baseline.frames, baseline.findings f
        WHERE f.id = hazard AND frames.id = frame2_id)
FROM baseline_only CROSS JOIN baseline.hazards ON hazard = id;
