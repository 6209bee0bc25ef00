-- The first step of a triage.

INSERT INTO statuses (hazard, whose, known_as, cause) SELECT * FROM ownerships;

INSERT INTO gap_statuses (kernel, reason, launches, wholly, whose)
SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]'),
       json_extract(value, '$[3]'), json_extract(value, '$[4]')
FROM json_each((
    SELECT (SELECT json_group_array(json_array(kernel, reason, launches, wholly, owner))
            FROM main.unchecked)
    FROM (SELECT 'user' AS owner)));

-- What would visit every launch each time. The first two hide the views of their names.
CREATE TEMP TABLE summary AS SELECT * FROM main.summary;
CREATE TEMP TABLE coverage AS SELECT * FROM main.coverage;

CREATE TEMP TABLE coverage_totals AS
SELECT total(in_part) AS in_part, total(left_out) AS named, count(*) AS all_kernels,
       count(reasons) AS thinned
FROM coverage;
CREATE INDEX temp.thinned_kernels ON coverage (recorded > 0, left_out DESC, kernel)
WHERE reasons IS NOT NULL;

CREATE TEMP TABLE repetition AS
SELECT (SELECT launches_repeated FROM summary) AS repeats FROM (SELECT 0 AS launches_repeated);
