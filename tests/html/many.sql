-- Makes 300 hazards of the one of loop_carried_scalar. Number n is seen 7n % 300 times in vn, on
-- line n of a file of its own. From 201 on they are warnings, and the last ten a library's, of
-- which one is an info.
CREATE TEMP TABLE numbers AS
WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < 300)
SELECT n FROM numbers;

INSERT INTO frames (id, function, file, line, source, offset, is_system)
SELECT 1000 + n, 'step', '/src/part' || (n % 10) || '.cu', n, 'v' || n || '[i] = 0;', 0, 0
FROM numbers;

INSERT INTO findings (id, fingerprint, class, kind, space, severity, kernel_id, frame1_id, frame2_id,
                      occurrences)
SELECT n, printf('f%015x', n), class, kind, space, iif(n > 200, 'warning', 'error'), kernel_id,
       1000 + n, frame2_id, 7 * n % 300
FROM numbers, findings;

INSERT INTO examples (id, finding_id, severity, between_what, launch_id, address, variable, offset,
                      size)
SELECT 1000 + n, n, severity, between_what, launch_id, address, 'v' || n, offset, size
FROM numbers, examples WHERE id = 1;

INSERT INTO sides (example_id, side, role, frame_id, user_frame_id, block, thread, launch_id)
SELECT 1000 + n, side, role, frame_id, iif(side = 1, 1000 + n, user_frame_id), block, thread,
       launch_id
FROM numbers, sides WHERE example_id = 1;

INSERT INTO owners SELECT n, 'libcublas', NULL FROM numbers WHERE n > 290;
INSERT INTO attributions SELECT n, 'library', NULL FROM numbers WHERE n > 290;
UPDATE findings SET severity = 'info' WHERE id = 300;
