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
import { refuseDelegationByLink } from './access.js';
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
  const { jdl, autoStart, startsOnUpload, language = languageOf(jdl) } = submission;
  if (account === undefined) throw unmapped(identity);
  intake.require();
  space.require();
  const { owner, dn, vo = null, fqans } = identity;
  const parsed = parseSubmission(submission);
  if (isWorkflow(parsed))
    return workflows.register(identity, parsed, madeBy(caller, submission), { account, ...request });

  const { spec, queue, resources, delegationId, ...placed } = placeSubmission(
    parts,
    caller,
    parsed,
    submission,
  );
  const warnings = [...parsed.warnings.map(formatDiagnostic), ...placed.warnings];
  return lifecycle.register(
    { owner, dn, vo, account, name: spec.name ?? null, queue, warnings, ...request },
    { jdl, language, spec, resources, fqan: fqans[0], delegationId, startsOnUpload },
    autoStart && spec.inputs.every(({ source }) => source === 'remote'),
    () => limits.require(identity, gpusHeld(resources)),
  );
}

type Unsent = Omit<Submission, 'autoStart'>;

export function parseSubmission({
  jdl,
  file,
  mayBeWorkflow,
  language = languageOf(jdl),
}: Unsent): ParsedDescription | ParsedWorkflow {
  return language === 'jdl' && mayBeWorkflow
    ? parseJobOrWorkflow(jdl, { file })
    : parseDescription(jdl, { file, language });
}

/** The submission, with what its caller's way in means for its proxy. */
export function madeBy<Given extends Unsent>(caller: Caller, submission: Given): Given {
  refuseDelegationByLink(caller, submission.delegationId);
  return caller.isBrowser ? { ...submission, isFromBrowser: true } : submission;
}

/** Places one job, with the delegation that the request or else its text names. */
export function placeSubmission(
  parts: RegistrarParts,
  caller: Caller,
  parsed: ParsedDescription,
  submission: Unsent,
) {
  const { identity } = caller;
  const delegationId = submission.delegationId ?? parsed.delegationId;
  const target = madeBy(caller, { ...submission, delegationId });
  const { spec, queue, resources, warnings } = place(parts, identity, parsed, target, delegationId);
  const ofProxy =
    delegationId === undefined
      ? []
      : parts.delegations.warningsFor(identity.owner, delegationId, resources.wallSeconds);
  return { spec, queue, resources, delegationId, warnings: [...warnings, ...ofProxy] };
}
