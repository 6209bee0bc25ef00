-- The sides of a race's first witness that are threads.
SELECT s.role, u.file, u.line, u.offset, l.number AS launch, s.block, s.thread, e.address,
       f.space = 'shared' AS is_shared, e.between_what = 'lanes' AS is_within_warp,
       u.file IS NULL AND k.engine = 'binary' AS needs_binary_engine,
       'the ' || s.role || ' by thread ' || v.thread || ' of block ' || v.block
           || iif(e.between_what = 'launches', ' in launch ' || l.id, '') AS name
FROM findings f
JOIN examples e ON e.id = (SELECT min(id) FROM examples WHERE finding_id = f.id)
JOIN sides s ON s.example_id = e.id
JOIN witness_sides v ON v.witness = e.id AND v.side = s.side
LEFT JOIN frames u ON u.id = s.user_frame_id
JOIN launches l ON l.id = s.launch_id
JOIN kernels k ON k.id = l.kernel_id
WHERE f.id = ? AND f.class = 'race'
ORDER BY s.side
