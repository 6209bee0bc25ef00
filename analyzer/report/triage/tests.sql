-- Fills the tables about tests, from a database that has them.

-- The view tests would visit every launch.
INSERT INTO test_counts
SELECT test, sum((SELECT count(*) FROM main.section_launches WHERE section_id = id))
FROM main.sections WHERE test IS NOT NULL GROUP BY test;

INSERT INTO hazards_of_tests SELECT hazard, test FROM main.test_hazards;

INSERT INTO gaps_of_tests
SELECT test, s.id, count(*)
FROM main.test_launches t
JOIN main.gaps g ON g.launch_id = t.launch
JOIN gap_statuses s ON s.kernel = t.kernel AND s.reason = g.reason
WHERE EXISTS (SELECT 1 FROM gap_statuses)
GROUP BY test, s.id;
