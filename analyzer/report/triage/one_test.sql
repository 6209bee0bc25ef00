-- Leaves only what belongs to the test of --test.

DELETE FROM test_counts WHERE test != (SELECT only_test FROM settings);
DELETE FROM statuses
WHERE hazard NOT IN (SELECT hazard FROM hazards_of_tests JOIN test_counts USING (test));
DELETE FROM matches WHERE hazard NOT IN (SELECT hazard FROM statuses);
DELETE FROM gap_statuses WHERE id NOT IN (SELECT gap FROM gaps_of_tests JOIN test_counts USING (test));
UPDATE gap_statuses SET launches = g.launches FROM gaps_of_tests g, settings
WHERE gap = id AND test = only_test;
DELETE FROM baseline_only;
