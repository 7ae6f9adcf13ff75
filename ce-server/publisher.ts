import { type Flavour, readFlavours } from '../accelerators/flavours.js';
import { messageOf } from '../base/errors.js';
import { matchesGlob } from '../base/glob.js';
import { VERSION } from '../base/package.js';
import { MiB } from '../base/units.js';
import type { Entry } from '../infoprovider/glue/entry.js';
import type { Access, GridJobs, SiteInfo, SiteStatus } from '../infoprovider/glue/site.js';
import { buildTree } from '../infoprovider/glue/tree.js';
import { readText, stampOf } from '../security/files.js';
import type { GridMapfile } from '../security/grid-mapfile.js';
import { listLscFiles, readLscFiles } from '../security/vomsdir.js';
import { GPU_ENVIRONMENT } from '../jdl/runtime-environments.js';
import type { BatchSystem } from './batch-system.js';
import { scoreOf } from './config/benchmark.js';
import { runtimeEnvironmentNames } from './config/runtime-environments.js';
import type { Config } from './config/schema.js';
import type { SiteFeatures } from './features/features.js';
import type { JobState } from './jobs/states.js';
import type { Database } from './store/database.js';

const MAX_FLAVOURS_BYTES = 16 * MiB;

const STAGES: Readonly<Partial<Record<JobState, GridJobs['stage']>>> = {
  REGISTERED: 'preLrms',
  PENDING: 'preLrms',
  IDLE: 'waiting',
  RUNNING: 'running',
  'REALLY-RUNNING': 'running',
  HELD: 'suspended',
};

/** Gathers what the GLUE tree tells: the cluster, who may submit, the CE's own jobs and the cloud. */
export class Publisher {
  readonly #info: SiteInfo;
  #tree?: Entry[];
  #flavours?: { readonly stamp: string; readonly list?: readonly Flavour[] };

  constructor(
    private readonly config: Config,
    private readonly batch: Pick<BatchSystem, 'adapter' | 'catalogue' | 'cluster'> & {
      readonly features: Pick<SiteFeatures, 'offer'>;
    },
    private readonly onProblem: (message: string) => void,
  ) {
    const { site, https, ldap, lrms, accounting } = config;
    const { benchmark } = accounting;
    this.#info = {
      ...site,
      environments: runtimeEnvironmentNames(site).map((name) => ({
        name,
        needsGpu: name === GPU_ENVIRONMENT,
      })),
      port: https.listen.port,
      batchSystem: lrms.type,
      version: VERSION,
      // A site BDII keeps a copy for some minutes before it pulls again, and an unchanged entry may be five minutes old.
      validitySeconds: Math.max(900, Math.ceil(3 * ldap.refreshSeconds)),
      glue: ldap.glue,
      hasHook: lrms.hook !== undefined,
      benchmark: benchmark && { ...benchmark, scoreOf: (node) => scoreOf(benchmark, node) },
    };
  }

  tree(known: Pick<SiteStatus, 'access' | 'gridJobs' | 'isDraining'>): Entry[] {
    const { adapter, cluster, features } = this.batch;
    // A VO whose tokens are taken needs no VOMS server.
    const byToken = this.config.tokens.issuers.map(({ vo }) => vo);
    const access = known.access && { ...known.access, vos: [...new Set([...known.access.vos, ...byToken])] };
    return (this.#tree = buildTree(
      {
        ...this.#info,
        policies: cluster.policies,
        capabilities: adapter.capabilities,
        features: features.offer(),
      },
      { ...cluster.status, ...known, access, flavours: this.#currentFlavours() },
      this.#tree,
    ));
  }

  get latest(): readonly Entry[] {
    return this.#tree ?? [];
  }

  /** Throws if the file cannot be used. */
  loadFlavours(): void {
    const file = this.config.cloud?.flavours;
    if (file === undefined) return;
    const stamp = stampOf(file);
    if (stamp === this.#flavours?.stamp) return;
    this.#flavours = { ...this.#flavours, stamp };
    const text = readText(file, MAX_FLAVOURS_BYTES);
    const list = readFlavours(text, this.batch.catalogue, (message) => this.onProblem(`${file}: ${message}`));
    this.#flavours = { stamp, list };
  }

  #currentFlavours(): readonly Flavour[] | undefined {
    try {
      this.loadFlavours();
    } catch (error) {
      const outcome = this.#flavours?.list ? 'the flavours read earlier stay' : 'no flavours are published';
      this.onProblem(`cloud.flavours cannot be used, so ${outcome}: ${messageOf(error)}`);
    }
    return this.#flavours?.list;
  }
}

/**
 * The VOs that vomsdir trusts and the grid-mapfile maps. A file with no FQAN does not say whose its people are,
 * so then all trusted VOs count.
 */
export function accessOf(mapfile: GridMapfile, vomsdir: string): Access {
  const { mappings } = mapfile;
  const hasFqans = mappings.some(({ kind }) => kind === 'fqan');
  const voPatterns = mappings
    .filter(({ kind }) => kind === 'fqan')
    .map(({ pattern }) => firstPart(pattern.slice(1)));
  const byName = mappings.length > voPatterns.length;
  const isMapped = (vo: string) =>
    hasFqans ? voPatterns.some((pattern) => matchesGlob(pattern, vo)) : byName;
  const trusted = [...readLscFiles(listLscFiles(vomsdir))].filter(([, lsc]) => !(lsc instanceof Error));
  const vos = new Set(trusted.map(([name]) => firstPart(name)));
  return { vos: [...vos].filter((vo) => /^[\w.-]+$/.test(vo) && isMapped(vo)), byName };
}

const firstPart = (path: string) => path.replace(/\/.*/s, '');

/** One queue and VO at a time, so that the caller may pause. It counts entries of an index, and only those of live jobs. */
export function* gridJobsOf(db: Database): Generator<GridJobs[]> {
  const groups = db.sql<{ queue: string; vo: string | null; ids: string }>(
    "SELECT queue, vo, json_group_array(id) AS ids FROM cohorts WHERE queue != '' GROUP BY queue, vo",
  );
  const counts = db.sql<{ state: JobState; count: number }>(
    `SELECT value AS state, (SELECT count(*) FROM jobs INDEXED BY jobs_by_cohort
       WHERE cohort IN (SELECT value FROM json_each(?)) AND purged = 0 AND state = states.value) AS count
     FROM json_each(?) AS states`,
  );
  const states = JSON.stringify(Object.keys(STAGES));
  for (const { queue, vo, ids } of groups.all()) {
    yield counts
      .all(ids, states)
      .filter(({ count }) => count > 0)
      .map(({ state, count }) => ({ queue, vo: vo ?? undefined, stage: STAGES[state] ?? 'preLrms', count }));
  }
}
