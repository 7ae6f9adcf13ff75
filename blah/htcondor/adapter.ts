import { setTimeout as sleep } from 'node:timers/promises';
import { CremaError } from '../../base/errors.js';
import { inTurns } from '../../base/turns.js';
import type { Adapter, AdapterContext, BatchEnd, BatchJob, BatchRef, Sought } from '../adapter.js';
import type { Capabilities } from '../capabilities.js';
import type { Completed } from '../execute.js';
import type { Inventory } from '../inventory.js';
import type { Launch } from '../launch.js';
import { allBelongingTo, belongingTo } from '../ownership.js';
import { batchIdOf, complaintOf, hasEnded, outputOf, type SubmitReplies } from '../replies.js';
import type { Dialect } from '../wrapper/dialect.js';
import { writeAttemptFile } from '../wrapper/place.js';
import { wrapperScript } from '../wrapper/script.js';
import { quoted } from './ads.js';
import { HTCONDOR_CAPABILITIES } from './capabilities.js';
import { submitDescription, WRAPPER_FILE } from './description.js';
import { type Devices, listCommand, type ListedJob, parseJobs, STATUS } from './jobs.js';
import { Pool, type PoolOptions } from './pool.js';

const DIALECT: Dialect = {
  directives: [],
  batchId: '$1',
  signalsAll: false,
  // HTCondor gives a job none of the variables of a login.
  prelude: [
    'USER=${USER:-$(id -un)}',
    'HOME=${HOME:-$(getent passwd "$USER" | cut -d: -f6)}',
    'export USER LOGNAME="${LOGNAME:-$USER}" HOME="${HOME:-$_CONDOR_SCRATCH_DIR}"',
  ].join('\n'),
};

/** Errors that say nothing against the job: the schedd is away or went away meanwhile, or the queue is full. */
const PASSING =
  /can't find address|failed to (connect|create|set|queue)|cannot allocate|MAX_JOBS|authenticat|timed out|into the queue\.\s*$/i;
const CONDOR_SUBMIT: SubmitReplies = {
  id: /^(\d+\.0) - \1$/m,
  isRefusal: (complaint) => complaint.includes('ERROR') && !PASSING.test(complaint),
};
/** Keeps a constraint well under the kernel's limit for one argument. */
const MAX_LISTED = 1000;
const CLOCKS_APART_SECONDS = 600;
/** Suspending and continuing go by way of the node, and are lost on a job that is just starting. */
const CONTROL = { tries: 25, pauseMs: 200 };

const clusterOf = ({ batchId }: BatchRef): number => parseInt(batchId);
const least = (numbers: readonly number[]): number => numbers.reduce((a, b) => Math.min(a, b));

const byIdAndOwner = (job: BatchRef): string =>
  `ClusterId == ${clusterOf(job)} && Owner == ${quoted(job.account)}`;

/** Ids are reused, so the tag is part of this, unless the job has changed it. */
function constraintFor(job: BatchRef): string {
  const tag = job.renamedTo === undefined ? ` && CremaTag == ${quoted(job.tag)}` : '';
  return byIdAndOwner(job) + tag;
}

export class HtcondorAdapter implements Adapter {
  readonly capabilities: Capabilities;
  readonly #pool: Pool;
  readonly #devices: Devices;
  readonly #warnings = new Set<string>();

  constructor(
    private readonly options: PoolOptions,
    private readonly context: AdapterContext,
  ) {
    const pool = (this.#pool = new Pool(options, context));
    this.#devices = { micResource: options.micResource, gpuName: (node, id) => pool.gpuName(node, id) };
    this.capabilities = {
      ...HTCONDOR_CAPABILITIES,
      misfit: (resources, queue) => HTCONDOR_CAPABILITIES.misfit(resources) ?? pool.misfit(resources, queue),
    };
  }

  script(launch: Launch): string {
    return submitDescription(launch, this.options);
  }

  async submit(launch: Launch, account: string): Promise<string> {
    const { accounts, runner, onProblem } = this.context;
    const input = this.script(launch);
    await writeAttemptFile(
      accounts,
      { account, folder: launch.folder },
      WRAPPER_FILE,
      wrapperScript(launch, DIALECT),
    );
    const completed = await runner.runAs(account, { argv: ['condor_submit', '-terse', '-'], input });
    const batchId = batchIdOf('condor_submit', completed, CONDOR_SUBMIT);
    // A site's directive that is misspelt gets only a warning.
    for (const warning of completed.stderr.match(/^WARNING: .*/gm) ?? []) {
      if (this.#warnings.has(warning) || this.#warnings.size >= MAX_LISTED) continue;
      this.#warnings.add(warning);
      onProblem(`condor_submit: ${warning}`, launch.tag);
    }
    return batchId;
  }

  async poll(attempts: readonly Sought[]): Promise<BatchJob[]> {
    const accounts = [...new Set(attempts.map(({ account }) => account))];
    const constraint =
      accounts.length > MAX_LISTED ? 'true' : `member(Owner, {${accounts.map(quoted).join(',')}})`;
    return allBelongingTo(attempts, await this.#queue(constraint));
  }

  /** The file is read from its end, until all are found or the records are older than the first of these jobs. */
  async history(jobs: readonly BatchRef[]): Promise<(BatchRef & BatchEnd)[] | undefined> {
    if (jobs.length === 0) return [];
    const clusters = jobs.map(clusterOf);
    const before = least(jobs.map(({ submitTime = 0 }) => submitTime)) - CLOCKS_APART_SECONDS;
    const since = ['-since', `ClusterId < ${least(clusters)} && JobFinishedHookDone < ${before}`];
    const found = await (jobs.length > MAX_LISTED
      ? this.#history(`ClusterId >= ${least(clusters)}`, ...since)
      : this.#history(
          `ProcId == 0 && member(ClusterId, {${clusters.join(',')}})`,
          ...since,
          '-match',
          String(jobs.length),
        ));
    return found && belongingTo(jobs, found).flatMap((job) => (job.state === 'ended' ? job : []));
  }

  async findByTag(attempt: Sought): Promise<string[]> {
    const constraint = `CremaTag == ${quoted(attempt.tag)} && Owner == ${quoted(attempt.account)}`;
    let found = await this.#queue(constraint);
    if (found.length === 0) found = (await this.#history(constraint)) ?? [];
    return belongingTo([attempt], found).map(({ batchId }) => batchId);
  }

  async cancel(job: BatchRef): Promise<void> {
    const completed = await this.#control(job, 'condor_rm', constraintFor(job));
    if (completed.exitCode === 0) return;
    // A job that is gone and one that may not be removed get the same answer.
    const [left] = await this.#queue(constraintFor(job));
    if (left && left.status !== STATUS.removed && left.status !== STATUS.completed)
      outputOf('condor_rm', completed);
  }

  // A hold kills a job that runs. With the status in the constraint, the schedd checks and acts in one step.
  suspend(job: BatchRef): Promise<void> {
    return this.#steer(job, 'suspend', async ({ state }, itself) => {
      if (state === 'held' || state === 'suspended') return undefined;
      if (state === 'queued')
        return this.#control(job, 'condor_hold', `${itself} && JobStatus == ${STATUS.idle}`);
      outputOf('condor_qedit', await this.#control(job, 'condor_qedit', itself, 'CremaSuspended', 'true'));
      return this.#control(job, 'condor_suspend', itself);
    });
  }

  resume(job: BatchRef): Promise<void> {
    return this.#steer(job, 'resume', async ({ state }, itself) => {
      if (state === 'held') return this.#control(job, 'condor_release', itself);
      if (state !== 'suspended') return undefined;
      outputOf('condor_continue', await this.#control(job, 'condor_continue', itself));
      return this.#control(job, 'condor_qedit', itself, 'CremaSuspended', 'false');
    });
  }

  // The slot is asked, since an owner can edit the RemoteHost of a job's own ad. Other schedds have the same job ids.
  async locate(job: BatchRef): Promise<string | undefined> {
    const { runner } = this.context;
    const first = async (...argv: [string, ...string[]]) => /\S+/.exec(await runner.output({ argv }))?.[0];
    const running = `${constraintFor(job)} && JobStatus == ${STATUS.running}`;
    const id = await first('condor_q', '-allusers', '-constraint', running, '-af', 'GlobalJobId');
    if (!id?.includes(`#${job.batchId}#`)) return undefined;
    const isOwn = `GlobalJobId == ${quoted(id)} && splitUserName(RemoteOwner)[0] == ${quoted(job.account)}`;
    return first('condor_status', '-constraint', isOwn, '-af', 'Machine');
  }

  inventory(): Promise<Inventory> {
    return this.#pool.inventory();
  }

  /** Repeats a step until it finds nothing left to do, and so gives no command's answer. */
  async #steer(
    job: BatchRef,
    action: string,
    step: (found: ListedJob, constraint: string) => Promise<Completed | undefined>,
  ): Promise<void> {
    for (let tries = 1; ; tries++) {
      const [found] = belongingTo([job], await this.#queue(byIdAndOwner(job)));
      if (!found || found.state === 'ended' || found.state === 'unknown') throw hasEnded('HTCondor', job);
      const completed = await step(found, constraintFor(found));
      if (completed === undefined) return;
      if (tries === CONTROL.tries)
        throw new CremaError(
          'unavailable',
          `HTCondor did not ${action} job ${job.batchId}: ${complaintOf(completed)}`,
        );
      if (tries > 1) await sleep(CONTROL.pauseMs);
    }
  }

  #control(job: BatchRef, program: string, constraint: string, ...more: string[]): Promise<Completed> {
    return this.context.runner.runAs(job.account, { argv: [program, '-constraint', constraint, ...more] });
  }

  async #queue(constraint: string): Promise<ListedJob[]> {
    const command = listCommand(['condor_q', '-allusers'], constraint, this.#devices);
    return inTurns(parseJobs(await this.context.runner.output(command), this.#devices));
  }

  async #history(constraint: string, ...limits: string[]): Promise<ListedJob[] | undefined> {
    const command = listCommand(['condor_history', ...limits], constraint, this.#devices);
    const completed = await this.context.runner.query(command);
    if (completed.exitCode !== 0 && /HISTORY is (unset|not defined)/.test(completed.stderr)) return undefined;
    return inTurns(parseJobs(outputOf('condor_history', completed), this.#devices));
  }
}
