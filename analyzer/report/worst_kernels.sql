-- Of the hazards that the text report shows in full. The user's own code comes first.
SELECT coalesce(library, short_kernel, 'calls on the host') AS name, min(id) AS first,
       sum(severity = 'error') AS errors, sum(severity = 'warning') AS warnings,
       sum(severity = 'info') AS infos, sum(count(*)) OVER () AS hazards, count(*) OVER () AS names
FROM shown_hazards
WHERE leader = id AND NOT is_internal
GROUP BY name
ORDER BY errors + warnings = 0, library IS NOT NULL, errors = 0, max(time_share) DESC, errors DESC,
         warnings DESC, first
LIMIT ?
