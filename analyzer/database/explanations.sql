-- What racetape-explain(1) shows of a finding's first example.

CREATE TABLE verdicts (
    finding_id INTEGER PRIMARY KEY REFERENCES findings,
    why TEXT NOT NULL,
    remedy TEXT NOT NULL,
    fix TEXT NOT NULL,
    outcome TEXT NOT NULL,
    trial TEXT NOT NULL
);

CREATE TABLE moments (
    finding_id INTEGER NOT NULL REFERENCES findings,
    step INTEGER NOT NULL,
    side INTEGER,
    kind TEXT NOT NULL,
    what TEXT NOT NULL,
    frame_id INTEGER REFERENCES frames,
    PRIMARY KEY (finding_id, step)
) WITHOUT ROWID;

CREATE TABLE contested (
    finding_id INTEGER NOT NULL REFERENCES findings,
    address INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    PRIMARY KEY (finding_id, address)
) WITHOUT ROWID;

CREATE VIEW explanations AS
SELECT finding_id AS hazard, why, remedy, fix, outcome, trial FROM verdicts;

CREATE VIEW timelines AS
SELECT m.finding_id AS hazard, m.step, m.side, m.kind, m.what,
       coalesce(f.function, f.module) AS function, f.file, f.line, f.offset, f.source
FROM moments m
LEFT JOIN frames f ON f.id = m.frame_id;

CREATE VIEW conflicts AS
SELECT finding_id AS hazard, address, bytes FROM contested;
