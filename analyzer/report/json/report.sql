-- All of the JSON report but its hazards.
SELECT json_object(
    'summary', json_object(
        'command', command_line, 'exit_status', exit_status, 'failure', failure,
        'errors', errors, 'warnings', warnings, 'infos', infos,
        'kernels', kernels, 'launches', launches,
        'unchecked_kernels', unchecked_kernels, 'whole', json(iif(whole, 'true', 'false')),
        'selection', selection, 'left_out_launches', left_out_launches,
        'launches_repeated', repeats,
        'stopped_at_limit', json(iif(stopped_at_limit, 'true', 'false')),
        'timed_out', json(iif(timed_out, 'true', 'false')),
        'shares_memory', json(iif(is_shared, 'true', 'false')),
        'incomplete', json((SELECT iif(is_incomplete, 'true', 'false') FROM completeness)),
        'suppressed', (SELECT suppressed FROM totals), 'failing', (SELECT failing FROM totals)),
    'baseline', json((
        SELECT json_object('new', new, 'fixed', fixed, 'unchanged', unchanged,
                           'not_covered', not_covered)
        FROM totals, settings WHERE baseline_file IS NOT NULL)),
    'suppressions', json((
        SELECT json_group_array(json_object('line', id, 'reason', reason, 'hazards', hazards,
                                            'unchecked', gaps))
        FROM (SELECT id, reason, sum(hazards) AS hazards, sum(gaps) AS gaps
              FROM (SELECT id, 0 AS hazards, 0 AS gaps FROM suppressions
                    UNION ALL SELECT suppression, 1, 0 FROM matches
                    UNION ALL SELECT suppression, 0, 1 FROM gap_matches)
              JOIN suppressions USING (id) GROUP BY id))),
    'coverage', json((
        SELECT json_group_array(json_object(
            'kernel', kernel, 'launches', launches, 'recorded', recorded, 'in_part', in_part,
            'left_out', left_out, 'reasons', reasons))
        FROM coverage)),
    'stalled', json((
        SELECT json_group_array(json_object(
            'launch', launch, 'kernel', kernel, 'cause', cause,
            'waiting_threads', json((
                SELECT json_group_array(json_object(
                    'function', function, 'file', file, 'line', line, 'offset', offset,
                    'block', block, 'first_thread', first_thread, 'last_thread', last_thread))
                FROM waiting_threads w WHERE w.launch = stalled.launch))))
        FROM stalled)),
    'tests', json((
        SELECT json_group_array(json_object(
            'name', test, 'launches', launches,
            'hazards', json((SELECT json_group_array(hazard) FROM hazards_of_tests WHERE test = t.test)),
            'failing', json((SELECT json_group_array(hazard) FROM hazards_of_tests
                             WHERE test = t.test AND +hazard IN failing_hazards)),
            'unchecked', (SELECT count(DISTINCT kernel) FROM gaps_of_tests JOIN open_gaps ON id = gap
                          WHERE test = t.test AND NOT allows_unchecked)))
        FROM test_counts t, settings)),
    'problems', json((SELECT json_group_array(message) FROM problems)),
    'unchecked', json((
        SELECT json_group_array(json_object(
            'kernel', kernel, 'reason', reason, 'launches', launches,
            'wholly', json(iif(wholly, 'true', 'false')),
            'owner', whose, 'suppressed', suppressed, 'change', change))
        FROM gap_statuses)),
    'hazards', json_array(json_object('rows', NULL))
) AS report
FROM summary, program, sharing, repetition
