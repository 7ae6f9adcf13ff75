import { createHash } from 'node:crypto';
import { CremaError } from '../../base/errors.js';
import type { Adapter } from '../../blah/adapter.js';
import { formatDiagnostic } from '../../jdl/index.js';
import { type Language, parseDescription } from '../../jdl/languages.js';
import type { Addresses } from '../addresses.js';
import type { Cluster } from '../cluster.js';
import type { SiteEnvironment } from '../config/runtime-environments.js';
import type { DelegationService } from '../delegation-service.js';
import type { DiskSpace } from '../disk-space.js';
import type { Feature } from '../features/feature.js';
import { type Caller, unmapped } from '../gate.js';
import type { Intake } from '../policy/intake.js';
import type { Limits } from '../policy/limits.js';
import { admitFor } from '../policy/queue-access.js';
import type { Job } from '../store/jobs.js';
import { gpusHeld } from '../store/load.js';
import type { Store } from '../store/store.js';
import type { Target } from './admission.js';
import type { Lifecycle } from './lifecycle.js';

export interface Submission extends Target {
  readonly jdl: string;
  /** By default the text's first character tells. */
  readonly language?: Language;
  /** The JDL's name in messages. */
  readonly file?: string;
  readonly delegationId?: string;
  /** Whether a job with nothing to upload starts by itself. */
  readonly autoStart: boolean;
  /** Whether any other starts with the last upload to its session folder. */
  readonly startsOnUpload?: boolean;
}

export interface RegistrarParts {
  readonly store: Store;
  readonly lifecycle: Lifecycle;
  readonly adapter: Adapter;
  readonly cluster: Cluster;
  readonly delegations: DelegationService;
  readonly intake: Intake;
  readonly limits: Limits;
  readonly space: DiskSpace;
  readonly addresses: Addresses;
  readonly features: Feature;
  readonly nodes: { readonly hook?: string };
  /** The tags that every queue has. */
  readonly software?: readonly string[];
  readonly runtimeEnvironments?: readonly SiteEnvironment[];
}

/** Turns a submission into a stored job. It touches nothing but SQLite, and resolves when the job is on disk. */
export async function register(
  parts: RegistrarParts,
  caller: Caller,
  submission: Submission,
  key: string | undefined,
): Promise<Job> {
  const { jdl, queue, batchSystem, delegationId, autoStart } = submission;
  const request = key && JSON.stringify([jdl, queue, batchSystem, delegationId, autoStart]);
  const requestHash = request ? createHash('sha256').update(request).digest('base64') : null;
  // A repeated request gets its job back, even if the site would refuse a new one by now.
  const earlier = key === undefined ? undefined : parts.store.jobs.byKey(caller.identity.owner, key);
  const job =
    earlier ?? (await create(parts, caller, submission, { idempotencyKey: key ?? null, requestHash }));
  if (job.requestHash === requestHash) return job;
  throw new CremaError(
    'conflict',
    `this idempotency key was used for ${job.id}, which is a different job; choose a new key`,
  );
}

function create(
  parts: RegistrarParts,
  { identity, account }: Caller,
  submission: Submission,
  { idempotencyKey, requestHash }: Pick<Job, 'idempotencyKey' | 'requestHash'>,
): Promise<Job> {
  const { lifecycle, adapter, cluster, delegations, intake, limits, space, addresses, nodes } = parts;
  const { owner, dn, vo, fqans } = identity;
  const { jdl, file, autoStart, startsOnUpload } = submission;
  if (account === undefined) throw unmapped(identity);
  intake.require();
  space.require();
  const parsed = parseDescription(jdl, { file, language: submission.language });
  const { spec, language } = parsed;
  const delegationId = submission.delegationId ?? parsed.delegationId;
  const site = {
    batchSystem: addresses.batchSystem,
    offers: cluster.offers,
    capabilities: adapter.capabilities,
    software: parts.software,
    runtimeEnvironments: parts.runtimeEnvironments,
    features: parts.features,
    hasHook: nodes.hook !== undefined,
  };
  const { queue: asked, batchSystem } = submission;
  const placed = admitFor(
    vo,
    parsed,
    { queue: asked, batchSystem, hasProxy: delegationId !== undefined, vo },
    site,
  );
  const { queue, resources } = placed;

  const warnings = [...parsed.warnings.map(formatDiagnostic), ...placed.warnings];
  if (delegationId !== undefined)
    warnings.push(...delegations.warningsFor(owner, delegationId, resources.wallSeconds));
  if (spec.virtualOrganisation !== undefined && spec.virtualOrganisation !== vo) {
    warnings.push(
      `VirtualOrganisation is ignored: the proxy decides, and it has ${vo === undefined ? 'no VO' : `the VO ${vo}`}`,
    );
  }
  return lifecycle.register(
    {
      owner,
      dn,
      vo: vo ?? null,
      account,
      name: spec.name ?? null,
      queue,
      warnings,
      idempotencyKey,
      requestHash,
    },
    { jdl, language, spec: placed.spec, resources, fqan: fqans[0], delegationId, startsOnUpload },
    autoStart && spec.inputs.every(({ source }) => source === 'remote'),
    () => limits.require(identity, gpusHeld(resources)),
  );
}
