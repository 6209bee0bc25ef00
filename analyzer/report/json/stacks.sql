-- The stacks that hazards.sql and diff.sql look up.
CREATE TEMP TABLE json_stacks (stack INTEGER PRIMARY KEY, frames TEXT);

WITH RECURSIVE
chain (stack, depth, id) AS (
    SELECT id, 0, id
    FROM (SELECT stack AS id FROM witness_sides
          UNION SELECT launch_stack FROM witness_sides
          UNION SELECT allocation_stack FROM witnesses
          UNION SELECT launch_stack FROM digests)
    UNION ALL
    SELECT stack, depth + 1, caller_id FROM chain JOIN frames USING (id) WHERE caller_id < id
)
INSERT INTO json_stacks
SELECT stack, json_group_array(json_object(
    'function', function, 'file', file, 'line', line, 'module', module, 'offset', offset,
    'system', json(iif(is_system, 'true', 'false'))))
FROM (SELECT * FROM chain JOIN frames USING (id) ORDER BY stack, depth)
GROUP BY stack;
