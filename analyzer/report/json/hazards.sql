-- One row for each hazard of the JSON report.
SELECT json_object(
    'id', id, 'fingerprint', fingerprint, 'class', class, 'kind', kind, 'space', space,
    'severity', severity, 'kernel', kernel, 'file1', file1, 'line1', line1,
    'file2', file2, 'line2', line2, 'occurrences', occurrences,
    'function1', function1, 'offset1', offset1, 'function2', function2, 'offset2', offset2,
    'variable', variable, 'time_share', time_share, 'samples', samples,
    'short_kernel', short_kernel, 'library', library,
    'caller_file', caller_file, 'caller_line', caller_line,
    'owner', whose, 'known', known_as, 'cause_id', s.cause,
    'suppressed', suppressed, 'change', change, 'remedy', remedy, 'fix', fix, 'outcome', outcome,
    'failing', json(iif(h.id IN failing_hazards, 'true', 'false')),
    'tests', json((SELECT json_group_array(test) FROM hazards_of_tests t WHERE t.hazard = h.id)),
    'witnesses', json((
        SELECT json_group_array(json_object(
            'severity', severity, 'between', between_what, 'launch', launch, 'kernel', kernel,
            'cause', cause, 'call', call,
            'same_values', json(iif(same_values, 'true', iif(NOT same_values, 'false', NULL))),
            'value1', value1, 'value2', value2,
            'address', iif(address IS NULL, NULL, printf('0x%x', address)),
            'variable', variable, 'offset', offset, 'size', size,
            'sides', json((
                SELECT json_group_array(json_object(
                    'role', role, 'function', function, 'file', file, 'line', line,
                    'offset', offset, 'source', source, 'block', block, 'thread', thread,
                    'stack', json((SELECT frames FROM json_stacks WHERE stack = s.stack)),
                    'launch', launch, 'kernel', kernel,
                    'launch_stack',
                    json((SELECT frames FROM json_stacks WHERE stack = s.launch_stack)),
                    'work', work, 'stream', stream_number))
                FROM (SELECT * FROM worded_sides WHERE witness = w.id ORDER BY side) s)),
            'launch_stack', json((SELECT frames FROM json_stacks WHERE stack = w.launch_stack)),
            'allocation_stack',
            json((SELECT frames FROM json_stacks WHERE stack = w.allocation_stack))))
        FROM (SELECT * FROM witnesses WHERE hazard = h.id ORDER BY id) w))
) AS item
FROM hazards h
JOIN statuses s ON s.hazard = h.id
LEFT JOIN explanations e ON e.hazard = h.id
ORDER BY h.id
