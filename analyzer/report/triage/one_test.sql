-- Leaves only what belongs to the test of the settings.

DELETE FROM test_counts;
INSERT INTO test_counts SELECT t.* FROM settings CROSS JOIN all_test_counts t ON test = only_test;

DELETE FROM statuses;
INSERT INTO statuses
SELECT s.* FROM test_counts CROSS JOIN hazards_of_tests USING (test)
CROSS JOIN all_statuses s USING (hazard);

DELETE FROM matches;
INSERT INTO matches SELECT m.* FROM statuses CROSS JOIN all_matches m USING (hazard);

DELETE FROM gap_statuses;
INSERT INTO gap_statuses (id, kernel, reason, launches, wholly, whose, suppressed, change)
SELECT id, kernel, reason, g.launches, wholly, whose, suppressed, change
FROM test_counts CROSS JOIN gaps_of_tests g USING (test) CROSS JOIN all_gap_statuses ON id = gap;
