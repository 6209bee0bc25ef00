-- One row for each result of sarif.sql. ?1 is the source root. json_patch drops the nulls.
WITH RECURSIVE
firsts (hazard, witness) AS (SELECT finding_id, min(id) FROM examples GROUP BY finding_id),
first_sides AS MATERIALIZED (SELECT hazard, s.* FROM firsts JOIN worded_sides s USING (witness)),
outward (stack, id) AS (
    SELECT DISTINCT launch_stack, launch_stack FROM first_sides
    UNION ALL
    SELECT stack, caller_id FROM outward JOIN frames USING (id)
    WHERE (file IS NULL OR is_system) AND caller_id < id
),
launchers AS MATERIALIZED (
    SELECT stack, file, line FROM outward JOIN frames USING (id)
    WHERE file IS NOT NULL AND NOT is_system
),
-- The first one is the result's own, and should be a line of the user's.
places (hazard, position, file, line, source, label) AS (
    SELECT id, 0, caller_file, caller_line, NULL, 'call into ' || coalesce(library, 'a library')
    FROM hazards WHERE caller_file IS NOT NULL
    UNION ALL
    SELECT hazard, side, file, line, source,
           role || coalesce(' by thread ' || thread || ' of block ' || block, '')
               || coalesce(iif(stream_number = 0, ' in the default stream', ' in stream ' || stream_number), '')
    FROM first_sides WHERE file IS NOT NULL
    UNION ALL
    SELECT DISTINCT hazard, 3, l.file, l.line, NULL, 'launch'
    FROM first_sides p JOIN launchers l ON l.stack = launch_stack
    WHERE hazard NOT IN (SELECT finding_id FROM owners WHERE library IS NOT NULL)
    UNION ALL
    SELECT leader, 4, file, line, max(source), 'same cause'
    FROM first_sides JOIN statuses USING (hazard) WHERE file IS NOT NULL
    GROUP BY leader, file, line HAVING NOT max(hazard = leader)
),
locations AS MATERIALIZED (
    SELECT hazard, number, json_patch('{}', json_object(
        'id', number,
        'message', json_object('text', sarif_text(label)),
        'physicalLocation', json_object(
            'artifactLocation', json_object(
                'uri', path_as_uri(path), 'uriBaseId', iif(path GLOB '/*', NULL, 'SRCROOT')),
            'region', json_object(
                'startLine', line,
                'snippet', iif(source IS NULL, NULL, json_object('text', source)))))) AS location
    FROM (SELECT *, path_within(file, ?1) AS path,
                 row_number() OVER (PARTITION BY hazard ORDER BY position, file, line) AS number
          FROM places)
    ORDER BY hazard, number
),
location_lists (hazard, own, related) AS MATERIALIZED (
    SELECT hazard, json_group_array(json(location)) FILTER (WHERE number = 1),
           json_group_array(json(location)) FILTER (WHERE number > 1)
    FROM locations GROUP BY hazard
),
results AS (
    SELECT h.*, own, related, suppressed, change, whose, known_as, is_internal,
           (SELECT json_group_array(json_object('id', e.id, 'fingerprint', e.fingerprint,
                'class', e.class, 'severity', e.severity))
            FROM statuses m JOIN findings e ON e.id = m.hazard
            WHERE m.leader = h.id AND e.id != h.id GROUP BY NULL) AS effects,
           hazard_title(class, kind, space) || coalesce(' to ' || w.call, '')
               || coalesce(' between ' || w.between_whom, '') || coalesce(' on ' || h.variable, '')
               || coalesce(' in ' || short_kernel, '') || coalesce(' of ' || library, '') || '.'
               || coalesce(' A known race: ' || known_as || '.', '')
               || coalesce(' Fix: ' || fix, '') AS sentence
    FROM hazards h
    JOIN statuses s ON s.hazard = h.id
    JOIN worded_witnesses w ON w.id = (SELECT min(id) FROM examples WHERE finding_id = h.id)
    LEFT JOIN location_lists l ON l.hazard = h.id
    LEFT JOIN explanations e ON e.hazard = h.id
    WHERE leader = h.id
)
SELECT json_patch('{}', json_object(
    'ruleId', class,
    'level', iif(severity = 'info' OR is_internal, 'note', severity),
    'message', json_object('text', sarif_text(sentence)),
    'locations', json(own),
    'relatedLocations', json(related),
    'partialFingerprints', json_object('racetape/v1', fingerprint),
    'occurrenceCount', nullif(occurrences, 0),
    'baselineState', change,
    'suppressions', CASE
        WHEN suppressed IS NOT NULL THEN json_array(
            json_object('kind', 'external', 'justification', suppressed))
        WHEN suppressions_file IS NOT NULL THEN json_array() END,
    'properties', json_object(
        'id', id, 'kind', kind, 'space', space, 'kernel', kernel, 'library', library,
        'owner', whose, 'known', known_as, 'sameCause', json(effects)))) AS item
FROM results, settings
ORDER BY id
