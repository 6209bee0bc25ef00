-- One row for each hazard of the JSON report.
WITH RECURSIVE
chain (stack, depth, id) AS (
    SELECT id, 0, id
    FROM (SELECT stack AS id FROM witness_sides
          UNION SELECT launch_stack FROM witness_sides
          UNION SELECT allocation_stack FROM witnesses)
    UNION ALL
    SELECT stack, depth + 1, caller_id FROM chain JOIN frames USING (id) WHERE caller_id < id
),
stacks (stack, frames) AS MATERIALIZED (
    SELECT stack, json_group_array(json_object(
        'function', function, 'file', file, 'line', line, 'module', module, 'offset', offset,
        'system', json(iif(is_system, 'true', 'false'))))
    FROM (SELECT * FROM chain JOIN frames USING (id) ORDER BY stack, depth)
    GROUP BY stack
),
side_lists (witness, sides) AS MATERIALIZED (
    SELECT witness, json_group_array(json_object(
        'role', role, 'function', function, 'file', file, 'line', line, 'offset', offset,
        'source', source, 'block', block, 'thread', thread, 'stack', json(frames),
        'launch', launch, 'kernel', kernel, 'launch_stack', json(launched), 'work', work))
    FROM (SELECT s.*, own.frames, l.frames AS launched
          FROM witness_sides s
          LEFT JOIN stacks own ON own.stack = s.stack
          LEFT JOIN stacks l ON l.stack = s.launch_stack
          ORDER BY witness, side)
    GROUP BY witness
),
witness_lists (hazard, list) AS MATERIALIZED (
    SELECT hazard, json_group_array(json_object(
        'severity', severity, 'between', between_what, 'launch', launch, 'kernel', kernel,
        'cause', cause, 'call', call,
        'address', iif(address IS NULL, NULL, printf('0x%x', address)),
        'variable', variable, 'offset', offset, 'size', size, 'sides', json(sides),
        'launch_stack', json(launched), 'allocation_stack', json(allocated)))
    FROM (SELECT w.*, s.sides, l.frames AS launched, a.frames AS allocated
          FROM witnesses w
          JOIN side_lists s ON s.witness = w.id
          LEFT JOIN stacks l ON l.stack = w.launch_stack
          LEFT JOIN stacks a ON a.stack = w.allocation_stack
          ORDER BY w.hazard, w.id)
    GROUP BY hazard
)
SELECT json_object(
    'id', id, 'fingerprint', fingerprint, 'class', class, 'kind', kind, 'space', space,
    'severity', severity, 'kernel', kernel, 'file1', file1, 'line1', line1,
    'file2', file2, 'line2', line2, 'occurrences', occurrences,
    'function1', function1, 'offset1', offset1, 'function2', function2, 'offset2', offset2,
    'variable', variable, 'time_share', time_share, 'samples', samples,
    'short_kernel', short_kernel, 'library', library,
    'caller_file', caller_file, 'caller_line', caller_line,
    'suppressed', suppressed, 'change', change, 'remedy', remedy, 'fix', fix, 'outcome', outcome,
    'witnesses', json(list)) AS hazard
FROM hazards h
JOIN witness_lists w ON w.hazard = h.id
JOIN standings s ON s.hazard = h.id
LEFT JOIN explanations e ON e.hazard = h.id
ORDER BY h.id
