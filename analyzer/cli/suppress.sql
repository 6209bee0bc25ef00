-- Lines that suppress the chosen hazards. ?1 is what they go by, ?2 the source root, ?3 the reason.
-- The line is NULL for a hazard that lacks what they go by.
WITH
targets AS (
    SELECT *, path_within(coalesce(file1, file2), ?2) AS path, coalesce(line1, line2) AS line
    FROM hazards JOIN statuses ON hazard = id
    WHERE id IN chosen AND suppressed IS NULL
)
SELECT min(id), *,
       CASE ?1
               WHEN 'fingerprint' THEN 'fingerprint=' || fingerprint
               WHEN 'kernel' THEN 'kernel=' || quoted(scoped_name(kernel)) || ' class=' || class
               WHEN 'line' THEN 'file=' || quoted(path) || ' line=' || line || ' class=' || class
               WHEN 'library' THEN 'library=' || quoted(library) || ' class=' || class
               WHEN 'class' THEN 'class=' || class
       END || ' reason=' || quoted(?3) AS suppression,
       severity || ': ' || hazard_title(class, kind, space) || coalesce(' in ' || short_kernel, '')
           || coalesce(' at ' || path || ':' || line, '') AS description
FROM targets
GROUP BY suppression
ORDER BY id
