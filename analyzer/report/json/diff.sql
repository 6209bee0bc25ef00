-- All of the JSON of a diff but its hazards.
SELECT json_object(
    'summary', json_object(
        'new', new, 'fixed', fixed, 'unchanged', unchanged, 'not_covered', not_covered,
        'suppressed', suppressed, 'failing', failing),
    'hazards', json_array(json_object('rows', NULL)),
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
