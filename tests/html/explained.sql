-- Made-up rows for the one hazard of loop_carried_scalar.
DELETE FROM verdicts;
DELETE FROM moments;
DELETE FROM contested;

INSERT INTO verdicts VALUES (1, 'The reason.', 'barrier', 'The remedy.', 'removed', 'The trial.');

INSERT INTO moments
SELECT 1, column1, column2, column3, column4, (SELECT min(id) FROM frames WHERE line = column5)
FROM (VALUES (1, NULL, 'sync', '__syncthreads', NULL), (2, 1, 'conflict', 'read', 12),
             (3, 2, 'gap', '3 more', NULL), (4, 2, 'conflict', 'write', 10));

-- Three words at a stride, then a range that starts and ends within a row.
UPDATE examples SET size = 8192;
INSERT INTO contested
SELECT 1, address + column1, column2
FROM examples, (VALUES (0, 4), (512, 4), (1024, 4), (2112, 1024))
WHERE id = 1;
