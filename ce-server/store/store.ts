import { isFinal, JOB_STATES } from '../jobs/states.js';
import { type Attempt, Attempts } from './attempts.js';
import type { Database } from './database.js';
import { Delegations } from './delegations.js';
import { Events } from './events.js';
import { Jobs } from './jobs.js';
import { Leases } from './leases.js';
import { ServicePorts } from './service-ports.js';
import { SiteSamples } from './site-samples.js';
import { Nodes } from './nodes.js';
import { Usage } from './usage.js';
import { Workflows } from './workflows.js';

/** `instance` is in every tag, `folderSalt` makes folder names unguessable, `inventory` is the last one read. */
type MetaKey = 'instance' | 'folderSalt' | 'attemptKey' | 'inventory' | 'intake' | 'publishRuns' | BackupKey;
/** `backup` marks a backup's own copy, `restoration` a restored store; the others are the publisher's. */
type BackupKey = 'backup' | 'restoration' | 'journal' | 'frozenMonths';

const STARTED = JOB_STATES.filter((state) => state !== 'REGISTERED' && !isFinal(state));

/** The CE's tables. Their methods that change anything are for use within `db.write`. */
export class Store {
  readonly jobs: Jobs;
  readonly attempts: Attempts;
  readonly events: Events;
  readonly leases: Leases;
  readonly delegations: Delegations;
  readonly usage: Usage;
  readonly servicePorts: ServicePorts;
  readonly workflows: Workflows;
  readonly nodes: Nodes;
  readonly siteSamples: SiteSamples;

  constructor(readonly db: Database) {
    this.jobs = new Jobs(db);
    this.attempts = new Attempts(db);
    this.events = new Events(db);
    this.leases = new Leases(db);
    this.delegations = new Delegations(db);
    this.usage = new Usage(db);
    this.servicePorts = new ServicePorts(db);
    this.workflows = new Workflows(db);
    this.nodes = new Nodes(db);
    this.siteSamples = new SiteSamples(db);
  }

  /** The attempts that the batch system has of an owner's live jobs, in pages between which the caller may pause. */
  *liveAttemptsOf(owner: string): Generator<Attempt[]> {
    for (const page of this.jobs.seqs({ owner, states: STARTED }))
      yield page.flatMap((seq) => this.attempts.openOf({ seq }) ?? []);
  }

  /** Empty if it was never set. */
  meta(key: MetaKey): string {
    return this.db.sql<{ value: string }>('SELECT value FROM meta WHERE key = ?').get(key)?.value ?? '';
  }

  setMeta(key: MetaKey, value: string): void {
    this.db.sql('REPLACE INTO meta VALUES (?, ?)').run(key, value);
  }
}
