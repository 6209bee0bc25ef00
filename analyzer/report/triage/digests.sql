-- Pairs the launches of two runs that have digests. The old run is attached as baseline.

CREATE TEMP VIEW process_ordinals (run, process_id, process) AS
SELECT 'new', id, row_number() OVER (ORDER BY rank, id) FROM main.processes
UNION ALL SELECT 'old', id, row_number() OVER (ORDER BY rank, id) FROM baseline.processes;

-- Host threads may launch in another order, so the Nth launches of a kernel belong together.
-- Where launches were left out, only their numbers tell.
CREATE TEMP TABLE pairs AS
WITH
coverage (is_complete) AS (
    SELECT n.left_out_launches + o.left_out_launches = 0 AND n.whole AND o.whole
           AND NOT n.stopped_at_limit AND NOT o.stopped_at_limit
    FROM main.summary n, baseline.summary o
),
runs AS (
    SELECT 'new' AS run, l.id, process_id, number, name, engine, of_values, of_placement,
           nullif(recorded_blocks, grid_x * grid_y * grid_z) AS sample
    FROM main.launches l JOIN main.kernels k ON k.id = kernel_id
    LEFT JOIN main.launch_digests ON launch_id = l.id
    UNION ALL
    SELECT 'old', l.id, process_id, number, name, engine, of_values, of_placement,
           nullif(recorded_blocks, grid_x * grid_y * grid_z) AS sample
    FROM baseline.launches l JOIN baseline.kernels k ON k.id = kernel_id
    LEFT JOIN baseline.launch_digests ON launch_id = l.id
),
ordinals AS (
    SELECT *, iif(is_complete, row_number() OVER (PARTITION BY run, process, name ORDER BY id),
                  number) AS ordinal
    FROM runs JOIN process_ordinals USING (run, process_id), coverage
)
SELECT max(id) FILTER (WHERE run = 'new') AS launch,
       max(id) FILTER (WHERE run = 'old') AS old_launch,
       process, min(number) AS number, name AS kernel,
       CASE WHEN count(*) = 1 THEN iif(is_complete, 'unpaired', 'unknown')
            WHEN count(of_values) < 2 OR min(engine) != max(engine)
                 OR count(sample) = 1 OR min(sample) != max(sample) THEN 'unknown'
            WHEN min(of_values) != max(of_values) THEN 'values'
            WHEN min(of_placement) != max(of_placement) THEN 'placement'
            ELSE 'same' END AS difference
FROM ordinals
WHERE EXISTS (SELECT 1 FROM main.launch_digests) AND EXISTS (SELECT 1 FROM baseline.launch_digests)
GROUP BY process, name, ordinal;

-- The pairs that differ, in the order of their launches.
CREATE TEMP VIEW divergences AS
SELECT p.*, l.frame_id AS launch_stack
FROM pairs p LEFT JOIN main.launches l ON l.id = p.launch
WHERE difference NOT IN ('same', 'unknown')
ORDER BY p.number, process, launch IS NULL;

-- Of either run, with an example in the first divergence's process, no later than that.
CREATE TEMP VIEW earlier_hazards AS
WITH examples_by_run AS (
    SELECT 'new' AS run, fingerprint, l.id, process_id, l.number
    FROM main.findings f JOIN main.examples ON finding_id = f.id
    JOIN main.launches l ON l.id = launch_id
    UNION ALL
    SELECT 'old', fingerprint, l.id, process_id, l.number
    FROM baseline.findings f JOIN baseline.examples ON finding_id = f.id
    JOIN baseline.launches l ON l.id = launch_id
)
SELECT DISTINCT fingerprint
FROM examples_by_run s JOIN process_ordinals USING (run, process_id)
JOIN (SELECT * FROM divergences LIMIT 1) first USING (process)
WHERE coalesce(s.id <= iif(run = 'new', launch, old_launch), s.number <= first.number);
