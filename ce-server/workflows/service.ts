import { CremaError } from '../../base/errors.js';
import { inTurns } from '../../base/turns.js';
import { parseJobOrWorkflow } from '../../jdl/workflow/parse.js';
import { isWorkflow, type ParsedWorkflow } from '../../jdl/workflow/workflow.js';
import type { Identity } from '../../security/identity.js';
import type { WorkflowSettings } from '../config/workflows.js';
import type { DiskSpace } from '../disk-space.js';
import type { Caller } from '../gate.js';
import { ownJob, refuseDelegationByLink, visibleJob } from '../jobs/access.js';
import { FairQueue } from '../jobs/fair-queue.js';
import { isFinal } from '../jobs/states.js';
import type { Submission } from '../jobs/submission.js';
import type { Intake } from '../policy/intake.js';
import type { Job } from '../store/jobs.js';
import type { Workflow } from '../store/workflows.js';
import { checkAllowed } from './allowance.js';
import { expand, type Expansion } from './expansion.js';
import { type Receipt, type RegistrationParts, storeWorkflow } from './registration.js';

interface WorkflowServiceParts extends RegistrationParts {
  readonly intake: Intake;
  readonly space: DiskSpace;
}

export interface Summary extends Workflow {
  readonly nodes: Record<
    'total' | 'waiting' | 'active' | 'succeeded' | 'failed' | 'cancelled' | 'notRun',
    number
  >;
}

/** How long a resubmission waits for the nodes' new jobs before it answers. */
const PATIENCE_MS = 10_000;

/** What can be done with compound and scheduled jobs, besides what can with any job. */
export class WorkflowService {
  /** An expansion is held in memory until it is stored, so few are under way at once. */
  readonly #expansions = new FairQueue<() => Promise<void>>((work) => work(), { inAll: 2, perOwner: 1 });

  constructor(
    private readonly parts: WorkflowServiceParts,
    private readonly settings: WorkflowSettings,
  ) {}

  /** For the registrar, which has done what is common to all jobs. */
  register(
    identity: Identity,
    parsed: ParsedWorkflow,
    submission: Submission,
    receipt: Receipt,
  ): Promise<Job> {
    const { store, limits } = this.parts;
    checkAllowed(parsed, this.settings);
    return this.#inTurn(identity.owner, async () => {
      // A client that gave up waiting has asked again.
      const earlier =
        receipt.idempotencyKey !== null && store.jobs.byKey(identity.owner, receipt.idempotencyKey);
      if (earlier) return earlier;
      limits.requireMany(identity, parsed.size + 1);
      return storeWorkflow(this.parts, identity, parsed, submission, receipt);
    });
  }

  /** Makes and places the nodes as `register` would, and stores nothing. */
  rehearse(
    identity: Identity,
    parsed: ParsedWorkflow,
    request: Omit<Submission, 'autoStart'>,
  ): Promise<Expansion> {
    checkAllowed(parsed, this.settings);
    return this.#inTurn(identity.owner, () => expand(this.parts, identity, parsed, request));
  }

  parentOf(job: Job): Job | undefined {
    return this.parts.store.jobs.parentOf(job);
  }

  summaryOf(parent: Job): Summary {
    const { nodes, workflows } = this.parts.store;
    const { again, ready, waiting, doomed, ...others } = nodes.counts(parent);
    return {
      ...workflows.of(parent),
      nodes: { total: nodes.total(parent), waiting: again + ready + waiting + doomed, ...others },
    };
  }

  /** None comes before one that it waits for. Any other job has none. */
  async nodes(caller: Caller, id: string, from: number, limit: number) {
    const { store } = this.parts;
    const page = store.nodes.page(visibleJob(store, caller, id), from, limit + 1);
    function* described() {
      for (const node of page.slice(0, limit)) {
        const job = store.jobs.bySeq(node.job);
        if (!job || job.purged) continue;
        yield {
          name: node.name,
          job,
          attempts: store.attempts.latestOf(job)?.number ?? 0,
          after: store.nodes.before(node),
        };
      }
    }
    return { nodes: await inTurns(described()), next: page[limit]?.place };
  }

  /** Runs the nodes again that have not succeeded. The site judges them afresh, as it would a new submission. */
  async resubmit(caller: Caller, id: string, request: { key?: string; delegationId?: string }): Promise<Job> {
    const { store, lifecycle, limits, delegations, intake, space } = this.parts;
    const { identity } = caller;
    const parent = ownJob(store, caller, id);
    refuseDelegationByLink(caller, request.delegationId);
    const { again } = store.workflows.of(parent);
    if (request.key !== undefined && again?.key === request.key) return parent;
    const count = this.#checkResubmittable(parent);
    const { jdl, fqan, origin, ...description } = store.jobs.description(parent);
    if (caller.account !== parent.account || identity.fqans[0] !== fqan)
      throw new CremaError(
        'forbidden',
        `job ${id} was submitted with ${fqan ?? 'no VO'}, as ${parent.account}; use such a credential`,
      );
    intake.require();
    space.require();
    limits.requireMany(identity, count + 1);
    const delegationId = request.delegationId ?? (again ?? description).delegationId;
    if (delegationId !== undefined) delegations.get(parent.owner, delegationId);

    const parsed = parseJobOrWorkflow(jdl, origin);
    if (!isWorkflow(parsed)) throw new CremaError('internal', `the description of job ${id} is no workflow`);
    checkAllowed(parsed, this.settings);
    await this.#inTurn(parent.owner, () =>
      expand(this.parts, identity, parsed, { ...origin, delegationId }, ({ name }) => {
        const node = store.nodes.byName(parent, name);
        return node && node.stage !== 'succeeded' ? { queue: store.jobs.bySeq(node.job)?.queue } : undefined;
      }),
    );
    await lifecycle.workflows.reopen(parent, { key: request.key, delegationId }, (current) =>
      limits.requireMany(identity, this.#checkResubmittable(current) + 1),
    );
    await store.db.waitWhile(() => store.nodes.counts(parent).again > 0, PATIENCE_MS);
    return ownJob(store, caller, id);
  }

  /** Gives the number of nodes that would run. */
  #checkResubmittable(job: Job): number {
    const { jobs, nodes, events } = this.parts.store;
    const refusal = (why: string) => new CremaError('conflict', `job ${job.id} ${why}`);
    const parent = jobs.compoundOf(job);
    if (parent) throw refusal(`is a node; resubmit its parent, ${parent.id}`);
    if (!job.kind || job.kind === 'schedule') throw refusal('is not a compound job; submit it again');
    if (!isFinal(job.state))
      throw refusal(`is ${job.state}; wait for its end, or cancel it, before resubmitting it`);
    // Its inputs may not be there.
    if (!events.after(0, { job: job.seq }, 2).some(({ state }) => state === 'PENDING'))
      throw refusal('was never started; submit it again');
    const { failed, cancelled, notRun } = nodes.counts(job);
    if (failed + cancelled + notRun === 0) throw refusal('has no node that failed');
    return failed + cancelled + notRun;
  }

  #inTurn<T>(owner: string, work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => this.#expansions.add(owner, () => work().then(resolve, reject)));
  }
}
