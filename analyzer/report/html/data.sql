-- The page's data, whose types are in data.js. html_report.c defines pooled().
WITH RECURSIVE
stacked (id) AS (
    SELECT stack FROM witness_sides
    UNION SELECT launch_stack FROM witness_sides
    UNION SELECT allocation_stack FROM witnesses
    UNION SELECT caller_id FROM stacked JOIN frames USING (id)
),
places (id, place) AS MATERIALIZED (
    SELECT id, pooled(json_array(short_name(coalesce(function, module)), file, line,
                                 iif(module IS NULL, offset, NULL), source))
    FROM frames
),
kernel_names (kernel, names) AS MATERIALIZED (
    SELECT name, pooled(json_array(short_name, name)) FROM kernels
),
side_lists (witness, sides) AS MATERIALIZED (
    SELECT witness, json_group_array(json_object(
        'role', role, 'block', block, 'thread', thread, 'stack', stack, 'work', work,
        'stream', stream_number,
        'place', pooled(json_array(short_name(function), file, line, code_offset, source)),
        'launch', iif(launch IS NULL, NULL, pooled(json_object(
            'id', launch, 'kernel', names, 'stack', launch_stack,
            'grid', json_array(grid_x, grid_y, grid_z),
            'block', json_array(block_x, block_y, block_z))))))
    FROM (SELECT * FROM worded_sides
          LEFT JOIN kernel_names USING (kernel)
          LEFT JOIN launches ON launches.id = launch
          ORDER BY witness, side)
    GROUP BY witness
),
details (hazard, details) AS MATERIALIZED (
    SELECT w.hazard, pooled(json_object(
        'between', between_whom, 'cause', cause, 'call', call, 'sides', json(sides),
        'values', iif(same_values, 'always the same', iif(NOT same_values,
                      printf('differ, such as 0x%x and 0x%x', value1, value2), NULL)),
        'address', iif(address IS NULL, NULL, printf('0x%x', address)),
        'offset', offset, 'size', size, 'allocationStack', allocation_stack,
        'alsoBetween', json((
            SELECT json_group_array(between_what) FROM witnesses
            WHERE hazard = w.hazard AND id != w.id)),
        'explanation', (
            SELECT pooled(json_object('why', why, 'fix', fix, 'outcome', outcome, 'trial', trial))
            FROM explanations WHERE hazard = w.hazard),
        'timeline', pooled((
            SELECT json_group_array(pooled(json_array(
                side, kind, what, iif(coalesce(file, function) IS NULL, NULL,
                    pooled(json_array(short_name(function), file, line, code_offset, source))))))
            FROM (SELECT * FROM worded_timelines WHERE hazard = w.hazard ORDER BY step))),
        'conflicts', pooled((
            SELECT json_group_array(json_array(c.address - w.address, bytes))
            FROM conflicts c WHERE hazard = w.hazard))))
    FROM worded_witnesses w
    JOIN side_lists ON witness = w.id
    WHERE w.id IN (SELECT min(id) FROM witnesses GROUP BY hazard)
),
waits (launch, place, threads, blocks, block) AS MATERIALIZED (
    SELECT launch, pooled(json_array(short_name(function), file, line, offset, source)),
           sum(last_thread - first_thread + 1), count(DISTINCT block), min(block)
    FROM waiting_threads
    GROUP BY launch, file, line, iif(line IS NULL, offset, 0)
)
SELECT json_object(
    'command', command_line, 'failure', failure, 'ending', ending, 'isCutShort', is_cut_short,
    'kernels', kernels, 'launches', launches, 'leftOutLaunches', left_out_launches,
    'selection', selection, 'stoppedAtLimit', stopped_at_limit, 'sharesMemory', is_shared,
    'repeats', repeats,
    'fixed', fixed, 'notCovered', not_covered,
    'problems', json((SELECT json_group_array(message) FROM problems)),
    'coverage', json((
        SELECT json_group_array(json_object(
            'kernel', names, 'launches', launches, 'recorded', recorded, 'inPart', in_part,
            'reasons', reasons))
        FROM coverage JOIN kernel_names USING (kernel))),
    'unchecked', json((
        SELECT json_group_array(json_object(
            'kernel', names, 'reason', reason, 'launches', launches, 'wholly', wholly,
            'isAccepted', id NOT IN (SELECT id FROM open_gaps)))
        FROM gap_statuses JOIN kernel_names USING (kernel))),
    'stalls', json((
        SELECT json_group_array(json_object(
            'launch', launch, 'kernel', names, 'cause', cause,
            'waits', json((
                SELECT json_group_array(json_object(
                    'place', place, 'threads', threads, 'blocks', blocks, 'block', block))
                FROM waits WHERE launch = stalled.launch))))
        FROM stalled JOIN kernel_names USING (kernel))),
    'frames', pooled((
        SELECT json_group_object(id, json_array(place, caller_id, is_system, module))
        FROM stacked JOIN frames USING (id) JOIN places USING (id))),
    'excerpts', json((
        SELECT json_group_array(json_array(file, lines))
        FROM (SELECT file, pooled(json_group_object(line, source)) AS lines
              FROM excerpts GROUP BY file))),
    'hazards', json((
        SELECT json_group_array(json_object(
            'id', h.id, 'fingerprint', h.fingerprint, 'class', h.class, 'severity', h.severity,
            'title', hazard_title(h.class, h.kind, h.space), 'occurrences', h.occurrences,
            'kernel', names, 'places', json_array(a.place, b.place), 'variable', variable,
            'timeShare', time_share, 'library', library,
            'caller', caller_file || ':' || caller_line,
            'isInternal', is_internal, 'known', known_as, 'leader', leader,
            'suppressed', suppressed, 'change', change, 'details', details))
        FROM hazards h
        JOIN findings f USING (id)
        JOIN details ON details.hazard = h.id
        JOIN statuses ON statuses.hazard = h.id
        LEFT JOIN kernel_names USING (kernel)
        LEFT JOIN places a ON a.id = f.frame1_id
        LEFT JOIN places b ON b.id = f.frame2_id))
) AS report
FROM program, sharing, repetition, summary, totals
