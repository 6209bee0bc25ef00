-- Lines that suppress the chosen hazards and gaps. ?1 is what hazards go by, ?2 the source root, ?3
-- the reason. The line is NULL for a hazard that lacks what they go by.
WITH
targets AS (
    SELECT *, lasting_path(path_within(coalesce(file1, file2), ?2)) AS path,
           coalesce(line1, line2) AS line,
           (SELECT count(DISTINCT instance_name(name)) FROM sightings JOIN kernels k ON k.id = kernel_id
            WHERE finding_id = hazard) AS instances
    FROM hazards JOIN statuses ON hazard = id
    WHERE id IN chosen AND suppressed IS NULL
),
-- One template may serve for many operators. So a line names one instance, or else a file too.
conditions AS (
    SELECT *, CASE ?1
               WHEN 'fingerprint' THEN 'fingerprint=' || fingerprint
               WHEN 'kernel' THEN 'kernel=' || iif(instances < 2, quoted(instance_name(kernel)),
                   quoted(scoped_name(kernel)) || ' file=' || quoted(path)
                       || iif(file1 != file2, ' line=' || line, '')) || ' class=' || class
               WHEN 'line' THEN 'file=' || quoted(path) || ' line=' || line || ' class=' || class
               WHEN 'library' THEN 'library=' || quoted(library) || ' class=' || class
               WHEN 'class' THEN 'class=' || class
           END AS condition
    FROM targets
)
SELECT 0 AS is_gap, min(id) AS id, condition || ' reason=' || quoted(?3) AS suppression,
       severity || ': ' || hazard_title(class, kind, space) || coalesce(' in ' || short_kernel, '')
           || coalesce(' at ' || path || ':' || line, '') AS description
FROM conditions
GROUP BY condition
UNION ALL
SELECT 1, id, 'kernel=' || quoted(kernel) || ' class=unchecked gap=' || quoted(reason)
           || ' reason=' || quoted(?3),
       'unchecked: ' || short_name(kernel)
FROM gap_statuses
WHERE id IN chosen_gaps AND suppressed IS NULL
ORDER BY is_gap, id
