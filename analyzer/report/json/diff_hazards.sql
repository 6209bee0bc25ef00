-- One row for each hazard of the JSON of a diff.
SELECT json_object(
    'change', change, 'why', why, 'id', id, 'fingerprint', fingerprint, 'class', class,
    'kind', kind, 'space', space, 'severity', severity, 'kernel', kernel, 'owner', whose,
    'file1', file1, 'line1', line1, 'file2', file2, 'line2', line2,
    'function1', function1, 'offset1', offset1, 'function2', function2, 'offset2', offset2
) AS item
FROM changes
ORDER BY position, id
