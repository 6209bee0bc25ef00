-- Fills the tables about tests, from a database that has them.

INSERT INTO test_counts SELECT test, launches FROM main.tests;
INSERT INTO hazards_of_tests SELECT hazard, test FROM main.test_hazards;

INSERT INTO gaps_of_tests
SELECT test, s.id, count(*)
FROM main.test_launches t
JOIN main.gaps g ON g.launch_id = t.launch
JOIN gap_statuses s ON s.kernel = t.kernel AND s.reason = g.reason
GROUP BY test, s.id;
