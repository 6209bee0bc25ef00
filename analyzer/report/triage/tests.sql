-- Fills the tables about tests, from a database that has them.

-- The views of these would visit every launch, or keep all rows to tell them apart.
INSERT INTO test_counts
SELECT test, sum((SELECT count(*) FROM main.section_launches WHERE section_id = id))
FROM main.sections WHERE test IS NOT NULL GROUP BY test;

INSERT OR IGNORE INTO hazards_of_tests
SELECT finding_id, test FROM main.section_findings JOIN main.sections ON id = section_id
WHERE test IS NOT NULL;

INSERT INTO gaps_of_tests
SELECT test, s.id, count(*)
FROM main.test_launches t
JOIN main.gaps g ON g.launch_id = t.launch
JOIN gap_statuses s ON s.kernel = t.kernel AND s.reason = g.reason
WHERE EXISTS (SELECT 1 FROM gap_statuses)
GROUP BY test, s.id;
