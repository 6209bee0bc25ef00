-- SARIF 2.1.0, but its results. ?1 is the source root, ?2 racetape's version.
WITH
rules (id, description) AS (
    VALUES ('race', 'Conflicting accesses to memory with no order between them'),
           ('barrier', 'A barrier that threads reach in different ways'),
           ('uninit', 'A read of memory that nothing wrote'),
           ('bounds', 'An access outside the memory that the program owns'),
           ('api', 'A call to CUDA that failed'),
           ('leak', 'Memory that the program allocated and never freed')
),
notices (level, sentence) AS (
    SELECT 'error', 'The program ' || failure || iif(is_cut_short,
               ' (' || ending || '), so the rest of its work was not checked',
               ' with status ' || exit_status)
    FROM program, summary WHERE failure IS NOT NULL
    UNION ALL SELECT 'warning', 'The trace is not whole: ' || message FROM problems
    UNION ALL SELECT 'warning', 'No kernel was recorded' FROM summary WHERE launches = 0
    UNION ALL SELECT 'warning', 'Recording stopped at the size limit'
              FROM summary WHERE stopped_at_limit
    UNION ALL SELECT 'warning', 'Work was left out, with ' || selection
              FROM summary WHERE selection IS NOT NULL
    UNION ALL SELECT 'warning', 'Memory is shared with another process or GPU, and races with that'
                  || ' are not checked' FROM sharing WHERE is_shared
    UNION ALL SELECT 'warning', 'A launch of ' || short_name(kernel) || ' had not ended: ' || cause
              FROM stalled
    UNION ALL SELECT iif(id IN (SELECT id FROM open_gaps), 'warning', 'note'),
                     short_name(kernel) || ' is unchecked: ' || reason FROM gap_statuses
)
SELECT json_object(
    '$schema',
    'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json',
    'version', '2.1.0',
    'runs', json_array(json_object(
        'tool', json_object('driver', json_object(
            'name', 'racetape', 'version', ?2,
            'rules', json((
                SELECT json_group_array(json_object(
                    'id', id, 'shortDescription', json_object('text', description)))
                FROM rules)))),
        'originalUriBaseIds', json_object(
            'SRCROOT', json_object('uri', path_as_uri(rtrim(clean_path(?1), '/') || '/'))),
        'invocations', json_array(json_object(
            'executionSuccessful',
            json(iif(whole AND launches > 0 AND failure IS NULL, 'true', 'false')),
            'toolExecutionNotifications', json((
                SELECT json_group_array(json_object(
                    'level', level, 'message', json_object('text', sarif_text(sentence))))
                FROM notices)))),
        'results', json_array(json_object('rows', NULL))))
) AS report
FROM summary, program
