import { CremaError } from '../../base/errors.js';
import { isoSeconds } from '../../base/iso-time.js';
import { nextTime } from '../../jdl/workflow/cron.js';
import type { ParsedWorkflow } from '../../jdl/workflow/workflow.js';
import type { Identity } from '../../security/identity.js';
import type { DelegationService } from '../delegation-service.js';
import { orAbsent } from '../jobs/folders.js';
import type { Lifecycle } from '../jobs/lifecycle.js';
import type { Retention } from '../jobs/retention.js';
import type { Submission } from '../jobs/submission.js';
import type { Description, Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import type { Schedule } from '../store/workflows.js';
import { expand, type Expansion, type ExpansionParts } from './expansion.js';
import type { NewNode } from './lifecycle.js';
import { expiryOf } from './schedule.js';

export interface RegistrationParts extends ExpansionParts {
  readonly store: Store;
  readonly lifecycle: Lifecycle;
  readonly delegations: DelegationService;
  readonly retention: Retention;
}

export type Receipt = Pick<Job, 'account' | 'idempotencyKey' | 'requestHash'>;

/** Of one transaction, in nodes. A dependency or an upload's name counts as a tenth, and so does each KiB. */
const CHUNK = 400;

/** A parent runs nothing, and holds nothing. */
const NO_WORK: Pick<Description, 'spec' | 'resources'> = {
  spec: {
    command: { program: '', arguments: { kind: 'shell', text: '' } },
    environment: [],
    inputs: [],
    outputs: [],
    resources: { wholeNodes: false },
  },
  resources: { nodes: 0, cpus: 0, wholeNodes: false },
};

/** Stores a workflow with all its nodes, or none of it. */
export async function storeWorkflow(
  parts: RegistrationParts,
  identity: Identity,
  parsed: ParsedWorkflow,
  submission: Submission,
  receipt: Receipt,
): Promise<Job> {
  const { lifecycle, limits, delegations } = parts;
  const { owner, dn, vo = null, fqans } = identity;
  const { jdl, file, nodeFiles, delegationId, autoStart } = submission;
  const { kind, name = null, maxRunning, cron, size } = parsed;
  const expansion = await expand(parts, identity, parsed, submission);
  const [first] = expansion.nodes;
  const warnings = [...expansion.warnings];
  if (delegationId !== undefined)
    warnings.push(...delegations.warningsFor(owner, delegationId, expansion.wallSeconds));
  const schedule =
    cron === undefined
      ? undefined
      : { cron, nextAt: nextTime(cron), missed: 0, delegationId, expiresAt: identity.expiresAt };
  if (schedule) warnings.push(lifetimeOf(parts, owner, schedule));

  const run = schedule && first && (JSON.parse(first.json) as Description);
  const parent = await lifecycle.workflows.open(
    { owner, dn, vo, name, queue: first?.queue ?? '', warnings, kind, ...receipt },
    { ...NO_WORK, jdl, fqan: fqans[0], delegationId, origin: { file, nodeFiles }, run },
    { maxRunning, schedule },
    () => limits.requireMany(identity, size + 1),
  );
  let job;
  try {
    await storeNodes(parts, parent, schedule ? { ...expansion, nodes: [] } : expansion);
    job = await lifecycle.workflows.complete(
      parent,
      receipt.idempotencyKey,
      autoStart && expansion.uploads.size === 0,
    );
    return job;
  } finally {
    // If this fails too, the next server or the next sweep removes it.
    if (job?.seq !== parent.seq) await discard(parts, parent).catch(() => undefined);
  }
}

/** Removes a workflow that has not been started, or has been purged. */
export async function discard(
  { lifecycle, retention }: Pick<RegistrationParts, 'lifecycle' | 'retention'>,
  parent: Job,
): Promise<void> {
  const purged = await lifecycle.markPurged(parent).catch(orAbsent);
  if (purged?.purged) await retention.remove(purged);
}

async function storeNodes(
  { lifecycle, limits }: RegistrationParts,
  parent: Job,
  { nodes, uploads }: Expansion,
) {
  const weightOf = ({ after, json }: NewNode) => 1 + (after.length + json.length / 1024) / 10;
  let stored = 0;
  for (const chunk of inChunks(nodes, weightOf)) {
    const check = () => limits.requireMany(parent, nodes.length - stored, nodes.length + 1);
    await lifecycle.workflows.addNodes(parent, stored, chunk, check);
    stored += chunk.length;
  }
  for (const chunk of inChunks(uploads, () => 0.1)) await lifecycle.workflows.addWanted(parent, chunk);
}

function* inChunks<T>(items: Iterable<T>, weightOf: (item: T) => number): Generator<T[]> {
  let [chunk, weight]: [T[], number] = [[], 0];
  for (const item of items) {
    chunk.push(item);
    if ((weight += weightOf(item)) < CHUNK) continue;
    yield chunk;
    [chunk, weight] = [[], 0];
  }
  if (chunk.length > 0) yield chunk;
}

/** A warning of when the schedule ends. One that could never have a run is refused. */
function lifetimeOf(
  { store }: RegistrationParts,
  owner: string,
  schedule: Schedule & { nextAt: number },
): string {
  const { delegationId, nextAt } = schedule;
  const expiresAt = expiryOf(store, owner, schedule) ?? 0;
  const ends = `the schedule ends with your credential, at ${isoSeconds(expiresAt)}`;
  const early = nextAt >= expiresAt ? `, which is before its first run at ${isoSeconds(nextAt)}` : '';
  if (delegationId !== undefined)
    return `${ends}${early}; to prolong it, make a new proxy and renew the delegation (crema delegate ${delegationId})`;
  if (early === '') return ends;
  throw new CremaError(
    'unsatisfiable',
    `${ends}${early}; use one that lasts longer, or a delegation that you renew`,
  );
}
