-- Keeps the triage of the whole run, from which one_test.sql takes that of any test.

CREATE TEMP TABLE all_statuses AS SELECT * FROM statuses;
CREATE TEMP TABLE all_matches AS SELECT * FROM matches;
CREATE TEMP TABLE all_gap_statuses AS SELECT * FROM gap_statuses;
CREATE TEMP TABLE all_test_counts AS SELECT * FROM test_counts;
CREATE INDEX temp.all_statuses_by_hazard ON all_statuses (hazard);
CREATE INDEX temp.all_matches_by_hazard ON all_matches (hazard);
CREATE INDEX temp.all_gap_statuses_by_id ON all_gap_statuses (id);
CREATE INDEX temp.all_test_counts_by_test ON all_test_counts (test);
DELETE FROM baseline_only;
