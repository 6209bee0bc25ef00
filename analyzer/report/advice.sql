-- What would make the text report say more.
WITH shown_sides AS MATERIALIZED (
    SELECT whose, h.kind, h.severity, between_what, e.cause, same_values, s.*
    FROM shown_hazards h
    JOIN examples e ON e.id = (SELECT min(id) FROM examples WHERE finding_id = h.id)
    JOIN worded_sides s ON witness = e.id
    WHERE leader = h.id AND NOT is_internal
)
SELECT 'For source lines in kernels, compile them with nvcc -lineinfo.' AS advice
WHERE EXISTS (SELECT 1 FROM shown_sides WHERE whose = 'user' AND thread IS NOT NULL
              GROUP BY witness HAVING count(own_file) = 0)
UNION ALL
SELECT 'For source lines of launches and calls, compile the host code with -g.'
WHERE EXISTS (
    WITH RECURSIVE outward (id) AS (
        SELECT coalesce(launch_stack, stack) FROM shown_sides
        UNION SELECT caller_id FROM outward JOIN frames USING (id))
    SELECT 1 FROM outward JOIN frames USING (id)
    WHERE function = 'main' AND file IS NULL AND module NOT GLOB 'python*')
UNION ALL
SELECT 'To learn whether racing writes store the same value, which needs no fix, record again'
       || ' with --values-at and this database.'
WHERE EXISTS (SELECT 1 FROM shown_sides
              WHERE whose = 'user' AND kind = 'WAW' AND severity != 'info' AND cause IS NULL
                AND same_values IS NULL AND between_what != 'launches')
UNION ALL
SELECT 'Infos need no fix; --show-infos lists them.'
FROM totals, settings WHERE infos AND NOT shows_infos AND fail_on != 'info'
