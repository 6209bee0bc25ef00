SELECT json_object(
    'summary', json_object(
        'new', new, 'fixed', fixed, 'unchanged', unchanged, 'not_covered', not_covered,
        'suppressed', suppressed, 'failing', failing),
    'hazards', json((
        SELECT json_group_array(json_object(
            'change', change, 'why', why, 'id', id, 'fingerprint', fingerprint, 'class', class,
            'kind', kind, 'space', space, 'severity', severity, 'kernel', kernel, 'owner', whose,
            'file1', file1, 'line1', line1, 'file2', file2, 'line2', line2,
            'function1', function1, 'offset1', offset1, 'function2', function2, 'offset2', offset2))
        FROM (SELECT * FROM changes ORDER BY position, id))),
    'digests', json((
        SELECT json_object(
            'same', sum(difference = 'same'), 'unknown', sum(difference = 'unknown'),
            'different', (SELECT count(*) FROM divergences),
            'parting', json((
                SELECT json_object(
                    'launch', launch, 'old_launch', old_launch, 'kernel', kernel,
                    'difference', difference,
                    'launch_stack', json((SELECT frames FROM json_stacks WHERE stack = launch_stack)),
                    'hazards', json((SELECT json_group_array(fingerprint) FROM earlier_hazards)))
                FROM divergences LIMIT 1)))
        FROM pairs GROUP BY NULL))
) AS report
FROM totals
