import { createHash } from 'node:crypto';
import { CremaError } from '../../base/errors.js';
import { formatDiagnostic } from '../../jdl/index.js';
import { languageOf } from '../../jdl/language.js';
import { type ParsedDescription, parseDescription } from '../../jdl/languages.js';
import { parseJobOrWorkflow } from '../../jdl/workflow/parse.js';
import { isWorkflow, type ParsedWorkflow } from '../../jdl/workflow/workflow.js';
import type { DelegationService } from '../delegation-service.js';
import type { DiskSpace } from '../disk-space.js';
import { type Caller, unmapped } from '../gate.js';
import type { Intake } from '../policy/intake.js';
import type { Limits } from '../policy/limits.js';
import type { Job } from '../store/jobs.js';
import { gpusHeld } from '../store/load.js';
import type { Store } from '../store/store.js';
import type { WorkflowService } from '../workflows/service.js';
import type { Lifecycle } from './lifecycle.js';
import { place, type PlacementParts } from './placement.js';
import type { Submission } from './submission.js';

export interface RegistrarParts extends PlacementParts {
  readonly store: Store;
  readonly lifecycle: Lifecycle;
  readonly delegations: DelegationService;
  readonly intake: Intake;
  readonly limits: Limits;
  readonly space: DiskSpace;
  readonly workflows: Pick<WorkflowService, 'register'>;
}

type Request = Pick<Job, 'idempotencyKey' | 'requestHash'>;

/** Turns a submission into a stored job. It touches nothing but SQLite, and resolves when the job is on disk. */
export async function register(
  parts: RegistrarParts,
  caller: Caller,
  submission: Submission,
  key: string | undefined,
): Promise<Job> {
  const { jdl, queue, batchSystem, delegationId, autoStart, nodeFiles } = submission;
  const request = key && JSON.stringify([jdl, queue, batchSystem, delegationId, autoStart, nodeFiles]);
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
  caller: Caller,
  submission: Submission,
  request: Request,
): Promise<Job> {
  const { lifecycle, intake, limits, space, workflows } = parts;
  const { identity, account } = caller;
  const { jdl, file, autoStart, startsOnUpload, language = languageOf(jdl) } = submission;
  if (account === undefined) throw unmapped(identity);
  intake.require();
  space.require();
  const { owner, dn, vo = null, fqans } = identity;
  const parsed: ParsedDescription | ParsedWorkflow =
    language === 'jdl' && submission.mayBeWorkflow
      ? parseJobOrWorkflow(jdl, { file })
      : parseDescription(jdl, { file, language });
  if (isWorkflow(parsed)) return workflows.register(identity, parsed, submission, { account, ...request });

  const delegationId = submission.delegationId ?? parsed.delegationId;
  const { spec, queue, resources, ...placed } = place(parts, identity, parsed, submission, delegationId);
  const warnings = [...parsed.warnings.map(formatDiagnostic), ...placed.warnings];
  if (delegationId !== undefined)
    warnings.push(...parts.delegations.warningsFor(owner, delegationId, resources.wallSeconds));
  return lifecycle.register(
    { owner, dn, vo, account, name: spec.name ?? null, queue, warnings, ...request },
    { jdl, language, spec, resources, fqan: fqans[0], delegationId, startsOnUpload },
    autoStart && spec.inputs.every(({ source }) => source === 'remote'),
    () => limits.require(identity, gpusHeld(resources)),
  );
}
