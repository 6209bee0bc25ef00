-- The source around the lines of frames, as far as the trace has it.

CREATE TABLE excerpts (
    file TEXT NOT NULL,
    line INTEGER NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (file, line)
) WITHOUT ROWID;
