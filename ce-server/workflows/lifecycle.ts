import { CremaError } from '../../base/errors.js';
import { isFinal } from '../jobs/states.js';
import type { Transitions } from '../jobs/transitions.js';
import type { Description, Job, NewJob, Packed } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import type { Workflow } from '../store/workflows.js';
import { type Progress, type Rules, Step } from './step.js';

/** A node that has been placed, and is ready to be stored. */
export interface NewNode extends Packed {
  readonly name: string;
  readonly jobName: string;
  readonly queue: string;
  readonly after: readonly number[];
}

/**
 * The transactions that only workflows have. A large one is stored in many, so that requests are answered in
 * between, and counts for nothing until the last has made it whole.
 */
export class WorkflowLifecycle {
  readonly events: Transitions['events'];

  constructor(
    private readonly store: Store,
    private readonly steps: Transitions,
  ) {
    this.events = steps.events;
  }

  mayStart({ kind, parent, seq, cancelRequested }: Job): boolean {
    return (!kind && parent === null) || (!cancelRequested && this.store.workflows.isWhole(parent ?? seq));
  }

  /** `check` may refuse it, as in the methods below. The parent gets its idempotency key only once it is whole. */
  open(fields: NewJob, description: Description, workflow: Workflow, check: () => void): Promise<Job> {
    const { db, jobs, workflows } = this.store;
    return db.write(() => {
      check();
      const parent = jobs.insert({ ...fields, idempotencyKey: null }, description);
      this.steps.begin(parent);
      workflows.insert(parent, workflow);
      return parent;
    });
  }

  /** @param first The place of the first of them. */
  addNodes(parent: Job, first: number, nodes: readonly NewNode[], check: () => void): Promise<void> {
    return this.#whileOpen(parent, () => {
      check();
      new Step(this.store, this.steps, parent).addNodes(first, nodes);
    });
  }

  addWanted(parent: Job, uploads: readonly string[]): Promise<void> {
    return this.#whileOpen(parent, () => uploads.forEach((name) => this.store.workflows.want(parent, name)));
  }

  /** Gives the earlier job instead, if there is one with this key by now. */
  complete(before: Job, idempotencyKey: string | null, start: boolean): Promise<Job> {
    const { jobs, workflows } = this.store;
    return this.#whileOpen(before, (open) => {
      const earlier = idempotencyKey !== null && jobs.byKey(open.owner, idempotencyKey);
      if (earlier) return earlier;
      workflows.complete(open);
      const parent = jobs.update(open, { idempotencyKey });
      return start
        ? this.steps.move(this.steps.move(parent, { state: 'PENDING' }), { state: 'IDLE' })
        : parent;
    });
  }

  /** The one way out of a final state. The nodes' jobs stay as they ended, and new ones take their places. */
  reopen(before: Job, again: NonNullable<Workflow['again']>, check: (parent: Job) => void): Promise<Job> {
    const { db, jobs, nodes, workflows } = this.store;
    return db.write(() => {
      const parent = jobs.bySeq(before.seq);
      if (!parent || parent.purged) throw new CremaError('not-found', `job ${before.id} has been purged`);
      const workflow = workflows.of(parent);
      if (again.key !== undefined && workflow.again?.key === again.key) return parent;
      check(parent);
      workflows.save(parent, { ...workflow, again });
      nodes.resubmit(parent);
      const live = { endedAt: null, exitCode: null, cancelRequested: false, cancelCause: null };
      const pending = this.steps.record(parent, { ...live, state: 'PENDING', reason: 'resubmitted' });
      return this.steps.move(pending, { state: 'IDLE' });
    });
  }

  /** Does some of what is due in a workflow. All that follows from the store, so a server can stop anywhere. */
  advance(seq: number, rules: Rules): Promise<Progress | undefined> {
    const { db, jobs, workflows } = this.store;
    return db.write(() => {
      const parent = jobs.bySeq(seq);
      if (!parent || isFinal(parent.state) || !workflows.isWhole(seq)) return undefined;
      return new Step(this.store, this.steps, parent).take(rules);
    });
  }

  #whileOpen<T>({ seq, id }: Job, change: (parent: Job) => T): Promise<T> {
    return this.store.db.write(() => {
      const parent = this.store.jobs.bySeq(seq);
      if (parent?.state === 'REGISTERED' && !parent.cancelRequested) return change(parent);
      throw new CremaError('conflict', `job ${id} was cancelled while its nodes were being stored`);
    });
  }
}
