import type { Transitions } from '../jobs/transitions.js';
import { CANCELLED } from '../jobs/verdict.js';
import type { Limits } from '../policy/limits.js';
import { type Job, pack, type Packed } from '../store/jobs.js';
import { LIVE_STAGES, type Node } from '../store/nodes.js';
import type { Store } from '../store/store.js';
import type { Schedule, Workflow } from '../store/workflows.js';
import type { NewNode } from './lifecycle.js';
import { outcomeOf } from './outcome.js';
import { nextMove, type ScheduleRules } from './schedule.js';

export interface Rules extends ScheduleRules {
  readonly limits: Limits;
}

/** What is left to do once a step is on disk. */
export interface Progress {
  readonly started: Job[];
  isCancelling?: boolean;
  /** `now` if the step was cut short, and `later` if nodes wait for GPUs that any job of their owner may free. */
  again?: 'now' | 'later';
}

/** Nodes that one step changes, so that requests are answered in between. */
const CHUNK = 100;
const WAITS_FOR_GPUS = "nodes wait until your live jobs have fewer GPUs, under this site's limit";

/** One transaction's work on a workflow. */
export class Step {
  readonly #progress: Progress = { started: [] };

  constructor(
    private readonly store: Store,
    private readonly steps: Transitions,
    private parent: Job,
  ) {}

  take(rules: Rules): Progress {
    const { cancelRequested, state } = this.parent;
    if (state === 'REGISTERED' && !cancelRequested) return this.#progress;
    // Each of these goes on only once those before it have nothing left to do.
    if (this.#renew() || this.#cancel() || this.#passOn() || this.#skip())
      return { ...this.#progress, again: 'now' };
    const workflow = this.#repeat(this.store.workflows.of(this.parent), rules);
    if (!cancelRequested) this.#release(workflow, rules.limits);
    this.#finish(workflow);
    return this.#progress;
  }

  /** @param first The place of the first of them. */
  addNodes(first: number, nodes: readonly NewNode[]): void {
    const placed = nodes.map((node, index) => {
      const { name, jobName, queue, gpus, after } = node;
      return { place: first + index, name, job: this.#addJob(jobName, queue, node).seq, gpus, after };
    });
    this.store.nodes.insert(this.parent, placed);
  }

  #addJob(name: string | null, queue: string, description: Packed): Job {
    const { owner, dn, vo, account, seq: parent } = this.parent;
    const fields = {
      owner,
      dn,
      vo,
      account,
      name,
      queue,
      parent,
      warnings: [],
      idempotencyKey: null,
      requestHash: null,
    };
    const job = this.store.jobs.insertPacked(fields, description);
    this.steps.begin(job, this.parent);
    return job;
  }

  #jobsOf(nodes: readonly Node[]): [Node, Job][] {
    return nodes.flatMap((node): [Node, Job][] => {
      const job = this.store.jobs.bySeq(node.job);
      return job ? [[node, job]] : [];
    });
  }

  #renew(): boolean {
    const { nodes, jobs, workflows } = this.store;
    const due = nodes.inStage(this.parent, 'again', CHUNK);
    if (due.length === 0) return false;
    const { delegationId } = workflows.of(this.parent).again ?? {};
    for (const [node, old] of this.#jobsOf(due))
      nodes.renew(node, this.#addJob(old.name, old.queue, pack({ ...jobs.description(old), delegationId })));
    return true;
  }

  #cancel(): boolean {
    const { nodes, jobs } = this.store;
    const { cancelRequested, cancelCause } = this.parent;
    for (const stage of cancelRequested ? LIVE_STAGES : []) {
      const due = nodes.uncancelled(this.parent, stage, CHUNK).flatMap((seq) => jobs.bySeq(seq) ?? []);
      for (const job of due) this.steps.cancel(job, cancelCause);
      if (due.length > 0) return (this.#progress.isCancelling = true);
    }
    return false;
  }

  #passOn(): boolean {
    let work = 0;
    for (const node of this.store.nodes.withNews(this.parent, CHUNK)) {
      // A dependant costs a tenth as much as a node.
      if ((work += 1 + this.store.nodes.passOn(node) / 10) >= CHUNK) return true;
    }
    return false;
  }

  #skip(): boolean {
    const { nodes } = this.store;
    const due = nodes.inStage(this.parent, 'doomed', CHUNK);
    for (const [{ cause }, job] of this.#jobsOf(due))
      nodes.end(this.#abort(job, `not run, because node ${cause ?? ''} did not succeed`), 'notRun');
    return due.length > 0;
  }

  #abort(job: Job, reason: string): Job {
    return this.steps.move(this.steps.move(job, { state: 'PENDING' }), { state: 'ABORTED', reason });
  }

  /** Makes, or misses, the run of a schedule that is due. */
  #repeat(workflow: Workflow, rules: Rules): Workflow {
    const { nodes, workflows } = this.store;
    if (!workflow.schedule || workflow.schedule.nextAt === null) return workflow;
    const counts = nodes.counts(this.parent);
    const isBusy = counts.ready + counts.active >= (workflow.maxRunning ?? 1);
    const { schedule, dueAt, run, missed } = nextMove(
      this.store,
      this.parent,
      workflow.schedule,
      isBusy,
      rules,
    );
    if (run) {
      const place = nodes.total(this.parent);
      const name = `Run_${place + 1}`;
      this.addNodes(place, [{ ...run, name, jobName: this.parent.name ?? name, after: [] }]);
      this.#explain(undefined);
    }
    if (missed !== undefined) this.parent = this.steps.record(this.parent, { reason: missed });
    workflows.save(this.parent, { ...workflow, schedule }, dueAt);
    return { ...workflow, schedule };
  }

  #release({ maxRunning = Infinity }: Workflow, limits: Limits): void {
    const { nodes } = this.store;
    const { active, ready } = nodes.counts(this.parent);
    const wanted = Math.min(maxRunning - active, ready);
    let gpusLeft = limits.gpusLeft(this.parent);
    const { started } = this.#progress;
    for (const [{ gpus }, job] of this.#jobsOf(
      nodes.inStage(this.parent, 'ready', Math.max(0, Math.min(wanted, CHUNK)), gpusLeft),
    )) {
      if (gpus > gpusLeft) continue;
      gpusLeft -= gpus;
      started.push(this.steps.move(job, { state: 'PENDING' }));
    }
    if (started.length < wanted)
      this.#progress.again = started.length > 0 || this.#abortOversized(limits) ? 'now' : 'later';
    if (this.#progress.again === 'later') this.#explain(WAITS_FOR_GPUS);
    else if (this.parent.reason === WAITS_FOR_GPUS) this.#explain(undefined);
  }

  /** Under a limit that has been lowered since, they would wait for ever. */
  #abortOversized(limits: Limits): boolean {
    let isAny = false;
    for (const [{ gpus }, job] of this.#jobsOf(this.store.nodes.inStage(this.parent, 'ready', CHUNK))) {
      const excess = limits.excessOf(job.dn, gpus);
      if (excess === undefined) continue;
      this.#abort(job, excess);
      isAny = true;
    }
    return isAny;
  }

  #explain(reason: string | undefined): void {
    this.parent = this.steps.move(this.parent, { state: this.parent.state, reason });
  }

  #finish({ schedule }: { schedule?: Schedule }): void {
    const counts = this.store.nodes.counts(this.parent);
    if (LIVE_STAGES.some((stage) => counts[stage] > 0) || (schedule && schedule.nextAt !== null)) return;
    this.steps.move(
      this.parent,
      this.parent.cancelRequested ? CANCELLED : outcomeOf(this.store, this.parent, schedule),
    );
  }
}
