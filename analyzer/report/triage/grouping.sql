-- The last step of a triage.

UPDATE statuses SET is_internal = whose = 'library' AND NOT includes_libraries FROM settings;
UPDATE gap_statuses SET is_internal = whose = 'library' AND NOT includes_libraries FROM settings;

-- Accepting a cause accepts none of its effects, so the first of the rest then leads them.
UPDATE statuses SET leader = first
FROM (SELECT hazard AS member, first_value(hazard) OVER (
          PARTITION BY cause, suppressed, change, is_internal ORDER BY hazard != cause, hazard) AS first
      FROM statuses)
WHERE hazard = member;
