/** Step n takes a database from `user_version` n to n + 1. A released step never changes. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  INSERT INTO meta VALUES ('instance', lower(hex(randomblob(4)))), ('folderSalt', lower(hex(randomblob(16)))),
    ('attemptKey', lower(hex(randomblob(32))));

  CREATE TABLE cohorts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner TEXT NOT NULL,
    dn TEXT NOT NULL,
    vo TEXT,
    fqan TEXT,
    account TEXT NOT NULL,
    queue TEXT NOT NULL
  ) STRICT;
  CREATE INDEX cohorts_by_owner ON cohorts (owner, queue);

  -- Times are Unix milliseconds, except in usage records.
  CREATE TABLE jobs (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    cohort INTEGER NOT NULL,
    owner TEXT NOT NULL,
    dn TEXT NOT NULL,
    vo TEXT,
    account TEXT NOT NULL,
    name TEXT,
    queue TEXT NOT NULL,
    gpus INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL,
    reason TEXT,
    exitCode INTEGER,
    warnings TEXT NOT NULL,
    cancelRequested INTEGER NOT NULL DEFAULT 0,
    cancelCause TEXT,
    purged INTEGER NOT NULL DEFAULT 0,
    createdAt INTEGER NOT NULL,
    updatedAt INTEGER NOT NULL,
    endedAt INTEGER,
    idempotencyKey TEXT,
    requestHash TEXT,
    kind TEXT,
    parent INTEGER
  ) STRICT;
  CREATE INDEX jobs_by_parent ON jobs (parent) WHERE parent IS NOT NULL;
  CREATE INDEX jobs_by_cohort ON jobs (cohort, purged, state, seq);
  CREATE INDEX jobs_by_state ON jobs (state, purged, seq);
  CREATE INDEX jobs_by_end ON jobs (endedAt) WHERE endedAt IS NOT NULL AND purged = 0;
  CREATE UNIQUE INDEX jobs_by_key ON jobs (owner, idempotencyKey) WHERE idempotencyKey IS NOT NULL;

  -- When each run of 1,024 jobs was registered. That turns dates into a range of seq, even if the clock has been set back.
  CREATE TABLE spans (lastSeq INTEGER PRIMARY KEY, afterSeq INTEGER NOT NULL, earliest INTEGER, latest INTEGER) STRICT;
  CREATE TRIGGER span_ends AFTER INSERT ON jobs WHEN new.seq % 1024 = 0 BEGIN
    INSERT INTO spans SELECT new.seq, afterSeq, min(createdAt), max(createdAt)
      FROM (SELECT coalesce(max(lastSeq), 0) AS afterSeq FROM spans) JOIN jobs ON seq > afterSeq;
  END;

  -- What each owner's live jobs add up to, so that a limit needs no scan. The owner '' is everybody.
  CREATE TABLE loads (owner TEXT PRIMARY KEY, jobs INTEGER NOT NULL, gpus INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TRIGGER job_begins AFTER INSERT ON jobs WHEN new.endedAt IS NULL BEGIN
    INSERT INTO loads VALUES (new.owner, 1, new.gpus), ('', 1, new.gpus)
      ON CONFLICT DO UPDATE SET jobs = jobs + 1, gpus = gpus + excluded.gpus;
  END;
  CREATE TRIGGER job_ends AFTER UPDATE OF endedAt ON jobs WHEN old.endedAt IS NULL AND new.endedAt IS NOT NULL BEGIN
    UPDATE loads SET jobs = jobs - 1, gpus = gpus - old.gpus WHERE owner IN (old.owner, '');
    DELETE FROM loads WHERE owner = old.owner AND jobs = 0;
  END;

  CREATE TRIGGER job_reopens AFTER UPDATE OF endedAt ON jobs WHEN old.endedAt IS NOT NULL AND new.endedAt IS NULL BEGIN
    INSERT INTO loads VALUES (new.owner, 1, 0), ('', 1, 0) ON CONFLICT DO UPDATE SET jobs = jobs + 1;
  END;
  CREATE TRIGGER job_takes_gpus AFTER UPDATE OF gpus ON jobs WHEN new.endedAt IS NULL BEGIN
    UPDATE loads SET gpus = gpus + new.gpus - old.gpus WHERE owner IN (new.owner, '');
  END;

  -- A workflow's parent is a job with a kind and no attempts. Each of its nodes has a place, and now one job.
  CREATE TABLE workflows (
    job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    isWhole INTEGER NOT NULL,
    dueAt INTEGER,
    workflow TEXT NOT NULL
  ) STRICT;
  CREATE INDEX workflows_by_due ON workflows (dueAt) WHERE dueAt IS NOT NULL;

  CREATE TABLE nodes (
    parent INTEGER NOT NULL,
    place INTEGER NOT NULL,
    name TEXT NOT NULL,
    job INTEGER NOT NULL UNIQUE REFERENCES jobs ON DELETE CASCADE,
    gpus INTEGER NOT NULL,
    stage TEXT NOT NULL,
    awaited INTEGER NOT NULL,
    cause TEXT,
    isNews INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (parent, place),
    UNIQUE (parent, name)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX nodes_by_stage ON nodes (parent, stage, place, gpus);
  CREATE INDEX nodes_with_news ON nodes (parent, place) WHERE isNews;

  CREATE TABLE dependencies (
    parent INTEGER NOT NULL REFERENCES workflows ON DELETE CASCADE,
    later INTEGER NOT NULL,
    earlier INTEGER NOT NULL,
    PRIMARY KEY (parent, later, earlier)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX dependencies_by_earlier ON dependencies (parent, earlier);

  -- So that a status needs no scan. The purged runs of a schedule still count.
  CREATE TABLE node_counts (
    parent INTEGER NOT NULL REFERENCES workflows ON DELETE CASCADE,
    stage TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (parent, stage)
  ) STRICT, WITHOUT ROWID;
  CREATE TRIGGER node_begins AFTER INSERT ON nodes BEGIN
    INSERT INTO node_counts VALUES (new.parent, new.stage, 1) ON CONFLICT DO UPDATE SET count = count + 1;
  END;
  CREATE TRIGGER node_moves AFTER UPDATE OF stage ON nodes WHEN new.stage != old.stage BEGIN
    UPDATE node_counts SET count = count - 1 WHERE parent = old.parent AND stage = old.stage;
    INSERT INTO node_counts VALUES (new.parent, new.stage, 1) ON CONFLICT DO UPDATE SET count = count + 1;
  END;

  -- The names and patterns that a workflow's nodes want uploaded.
  CREATE TABLE wanted_uploads (
    job INTEGER NOT NULL REFERENCES workflows ON DELETE CASCADE,
    isPattern INTEGER NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (job, isPattern, name)
  ) STRICT, WITHOUT ROWID;

  -- Apart from the jobs, so that reading a status never reads a large JDL.
  CREATE TABLE descriptions (
    job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    description TEXT NOT NULL
  ) STRICT;

  CREATE TABLE uploads (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (job, name)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE leases (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    expiresAt INTEGER NOT NULL,
    PRIMARY KEY (owner, id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX leases_by_expiry ON leases (expiresAt);

  CREATE TABLE leased_jobs (
    job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    owner TEXT NOT NULL,
    lease TEXT NOT NULL,
    FOREIGN KEY (owner, lease) REFERENCES leases ON DELETE CASCADE
  ) STRICT;
  CREATE INDEX leased_jobs_by_lease ON leased_jobs (owner, lease);

  CREATE TABLE attempts (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    tag TEXT NOT NULL UNIQUE,
    phase TEXT NOT NULL,
    batchId TEXT,
    attempt TEXT NOT NULL,
    PRIMARY KEY (job, number)
  ) STRICT;
  CREATE INDEX attempts_by_phase ON attempts (phase, job);

  CREATE TABLE service_ports (port INTEGER PRIMARY KEY, tag TEXT NOT NULL UNIQUE) STRICT;

  CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    owner TEXT NOT NULL,
    at INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    exitCode INTEGER
  ) STRICT;
  CREATE INDEX events_by_job ON events (job, seq);
  CREATE INDEX events_by_owner ON events (owner, seq);

  CREATE TABLE delegations (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    proxy TEXT NOT NULL,
    fqans TEXT NOT NULL,
    expiresAt INTEGER NOT NULL,
    PRIMARY KEY (owner, id)
  ) STRICT;
  CREATE INDEX delegations_by_expiry ON delegations (expiresAt, owner);

  -- Not tied to the jobs: a record outlives its job.
  CREATE TABLE usage (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    owner TEXT NOT NULL,
    endTime INTEGER NOT NULL,
    idleSeconds REAL,
    record TEXT NOT NULL
  ) STRICT;
  CREATE INDEX usage_by_end ON usage (endTime);
  CREATE INDEX usage_idle ON usage (endTime, owner, idleSeconds) WHERE idleSeconds IS NOT NULL;

  CREATE TABLE pending_usage (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;

  CREATE TABLE usage_totals (
    month INTEGER NOT NULL,
    owner TEXT NOT NULL,
    kind TEXT NOT NULL,
    day INTEGER NOT NULL,
    jobId TEXT NOT NULL,
    earliestEnd INTEGER NOT NULL,
    latestEnd INTEGER NOT NULL,
    jobs INTEGER,
    wallSeconds REAL,
    cpuSeconds REAL,
    coreSeconds REAL,
    gpuAllocatedSeconds REAL,
    gpuMeasuredSeconds REAL,
    gpuBusySeconds REAL,
    gpuEnergyJoules REAL,
    micAllocatedSeconds REAL,
    idleJobs INTEGER,
    partialJobs INTEGER,
    PRIMARY KEY (month, owner, kind, day)
  ) STRICT, WITHOUT ROWID;

  -- What APEL is still owed: the records after the cursor, those to send again, and the months that they ended in.
  CREATE TABLE outbox_cursor (seq INTEGER NOT NULL) STRICT;
  INSERT INTO outbox_cursor VALUES (0);
  CREATE TABLE outbox_again (seq INTEGER PRIMARY KEY REFERENCES usage ON DELETE CASCADE) STRICT;
  CREATE TABLE outbox_months (month INTEGER PRIMARY KEY, seq INTEGER NOT NULL) STRICT;
  CREATE TABLE outbox_cloud (id INTEGER PRIMARY KEY, text TEXT NOT NULL) STRICT;
  `,
  `
  CREATE TABLE bans (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    reason TEXT,
    author TEXT NOT NULL,
    at INTEGER NOT NULL
  ) STRICT;

  CREATE INDEX usage_by_job ON usage (record ->> '$.jobId');

  -- So that a scrape needs no scan. Every job counts as having entered REGISTERED, even one that starts at once.
  CREATE TABLE job_counts (
    queue TEXT NOT NULL,
    state TEXT NOT NULL,
    jobs INTEGER NOT NULL,
    entered INTEGER NOT NULL,
    PRIMARY KEY (queue, state)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO job_counts SELECT queue, state, count(*), 0 FROM jobs WHERE purged = 0 GROUP BY queue, state;
  CREATE TRIGGER job_is_counted AFTER INSERT ON jobs BEGIN
    INSERT INTO job_counts VALUES (new.queue, new.state, 1 - new.purged, 0), (new.queue, 'REGISTERED', 0, 1)
      ON CONFLICT DO UPDATE SET jobs = jobs + excluded.jobs, entered = entered + excluded.entered;
  END;
  CREATE TRIGGER job_is_recounted AFTER UPDATE OF state, purged ON jobs
    WHEN new.state != old.state OR new.purged != old.purged BEGIN
    INSERT INTO job_counts
      VALUES (old.queue, old.state, old.purged - 1, 0), (new.queue, new.state, 1 - new.purged, new.state != old.state)
      ON CONFLICT DO UPDATE SET jobs = jobs + excluded.jobs, entered = entered + excluded.entered;
  END;
  CREATE TRIGGER job_is_uncounted AFTER DELETE ON jobs WHEN old.purged = 0 BEGIN
    UPDATE job_counts SET jobs = jobs - 1 WHERE queue = old.queue AND state = old.state;
  END;
  `,
  `
  -- Sums of the samples in each step, of so many seconds. The queue '' is the whole site.
  CREATE TABLE site_samples (
    step INTEGER NOT NULL,
    at INTEGER NOT NULL,
    queue TEXT NOT NULL,
    samples INTEGER NOT NULL,
    running INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    gpusUsed REAL NOT NULL,
    gpusFree REAL NOT NULL,
    gpusDown REAL NOT NULL,
    PRIMARY KEY (step, at, queue)
  ) STRICT, WITHOUT ROWID;
  `,
];
