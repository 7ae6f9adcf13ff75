import { inTurns } from '../../base/turns.js';
import type { Adapter, AdapterContext, BatchEnd, BatchJob, BatchRef, Sought } from '../adapter.js';
import type { Capabilities } from '../capabilities.js';
import type { Completed } from '../execute.js';
import { historyByIds } from '../history.js';
import type { Inventory } from '../inventory.js';
import type { Launch } from '../launch.js';
import { allBelongingTo, belongingTo } from '../ownership.js';
import {
  batchIdOf,
  checkPermitted,
  complaintOf,
  hasEnded,
  outputOf,
  type SubmitReplies,
} from '../replies.js';
import { wrapperScript } from '../wrapper/script.js';
import { lsfCapabilities } from './capabilities.js';
import { type Ask, readCluster } from './cluster.js';
import { directivesFor, type LsfSite } from './directives.js';
import { parseHistory } from './history.js';
import { JOBS_FORMAT, parseJobs } from './jobs.js';
import type { LsfOptions } from './options.js';
import { readUnitKiB } from './unit.js';
import { QUERY_ENV } from './values.js';

/** Errors of bsub that say nothing against the job: the controller is away or busy, or the queue is full or closed. */
const PASSING =
  /threshold reached|LSF is down|not responding|please wait|try (again )?later|cannot connect|time.?out|timed out|system call failed|library call|authentication|has been closed/i;
const BSUB: SubmitReplies = {
  id: /^Job <(\d+)> is submitted/m,
  isRefusal: (complaint) => complaint.includes('Job not submitted') && !PASSING.test(complaint),
};
/** Releases differ in the stream and the exit code with which they say this. */
const NOTHING_LISTED = /^(No (matching |unfinished )?job found|Job <[^>]*> is not found)\.?$/m;
/** bacct reads lsb.acct itself, and a submission host need not be able to. */
const NO_HISTORY = /No such file|Permission denied/i;
/** Some other hand was quicker, which is as good. */
const ALREADY = /already been suspended|already suspended|is not suspended/i;
const GONE = /already finished|No matching job found|is not found/;

/** `bjobs -l` and `bacct -l` show anyone the first 4,094 characters of a script, where a job's arguments would be. */
const SCREEN = `#${'-'.repeat(1023)}\n`.repeat(4);

function listing(program: string, completed: Completed): string | undefined {
  const { stdout, stderr } = completed;
  const said = /^(JOB_NAME|QUEUE|Job <\d+[^>]*>,)/m.test(stdout) ? '' : `${stdout}\n${stderr}`;
  return NOTHING_LISTED.test(said) ? undefined : outputOf(program, completed);
}

export class LsfAdapter implements Adapter {
  readonly capabilities: Capabilities;
  readonly #site: LsfSite;
  #version?: string;

  constructor(
    options: LsfOptions,
    private readonly context: AdapterContext,
  ) {
    const unitKiB = options.version === 9 ? readUnitKiB(context.runner.env.LSF_ENVDIR) : undefined;
    this.#site = { ...options, unitKiB };
    this.capabilities = lsfCapabilities(this.#site);
  }

  // LSF copies scripts into its logs and reports, so the secret travels in the job's environment.
  script(launch: Launch): string {
    return wrapperScript(
      { ...launch, staging: launch.staging && { ...launch.staging, secret: '' } },
      {
        directives: directivesFor(launch, this.#site),
        batchId: '$LSB_JOBID',
        signalsAll: true,
        // LSF sends USR2 at the run limit, and ends a job with INT, TERM and KILL.
        endSignals: ['INT', 'USR2'],
        prelude: `${launch.staging ? 'crema_secret=$CREMA_SECRET\n' : ''}unset CREMA_SECRET LSB_NTRIES`,
      },
    );
  }

  async submit(launch: Launch, account: string): Promise<string> {
    const env = { LSB_NTRIES: '1', ...(launch.staging && { CREMA_SECRET: launch.staging.secret }) };
    const input = this.script(launch).replace('\n\n', `\n${SCREEN}\n`);
    const command = { argv: ['bsub'], env, input } as const;
    return batchIdOf('bsub', await this.context.runner.runAs(account, command), BSUB);
  }

  async poll(attempts: readonly Sought[]): Promise<BatchJob[]> {
    return allBelongingTo(
      attempts,
      await this.#jobsIn(await this.#ask('bjobs', ...JOBS_FORMAT, '-u', 'all')),
    );
  }

  history(jobs: readonly BatchRef[]): Promise<(BatchRef & BatchEnd)[] | undefined> {
    return historyByIds(jobs, (ids) => this.#history('-u', 'all', ...ids));
  }

  async findByTag(attempt: Sought): Promise<string[]> {
    const owner = ['-u', attempt.account];
    const listed = await this.#ask('bjobs', ...JOBS_FORMAT, ...owner, '-J', attempt.tag);
    let found: BatchRef[] = belongingTo([attempt], await this.#jobsIn(listed));
    // bacct cannot look for a name. This is "submitted since the day before yesterday"; a submit is tried for one day.
    if (found.length === 0)
      found = belongingTo([attempt], (await this.#history(...owner, '-S', '.-2,')) ?? []);
    return found.map(({ batchId }) => batchId);
  }

  async cancel(job: BatchRef): Promise<void> {
    if ((await this.#stateOf(job)) !== 'ended') await this.#control('bkill', job);
  }

  async suspend(job: BatchRef): Promise<void> {
    await this.#change('bstop', job, (state) => state !== 'held' && state !== 'suspended');
  }

  async resume(job: BatchRef): Promise<void> {
    await this.#change('bresume', job, (state) => state === 'held' || state === 'suspended');
  }

  async locate(job: BatchRef): Promise<string | undefined> {
    if ((await this.#stateOf(job)) !== 'running') return undefined;
    const argv = ['bjobs', '-X', '-o', 'exec_host', job.batchId] as const;
    const output = listing('bjobs', await this.context.runner.runAs(job.account, { argv, env: QUERY_ENV }));
    return /^EXEC_HOST\s+(?:\d+\*)?(\w[\w.-]*)/m.exec(output ?? '')?.[1];
  }

  async inventory(): Promise<Inventory> {
    const cluster = await readCluster(this.#ask, this.#site, this.context.catalogue);
    this.#version ??= /\d+(\.\d+)+/.exec((await this.#ask('lsid')) ?? '')?.[0];
    return { product: 'lsf', version: this.#version, ...cluster };
  }

  readonly #ask: Ask = async (...argv) =>
    listing(argv[0], await this.context.runner.query({ argv, env: QUERY_ENV }));

  #jobsIn(output: string | undefined): Promise<BatchJob[]> {
    return inTurns(output === undefined ? [] : parseJobs(output));
  }

  async #history(...filters: string[]): Promise<(BatchRef & BatchEnd)[] | undefined> {
    const completed = await this.context.runner.query({
      argv: ['bacct', '-l', '-w', ...filters],
      env: QUERY_ENV,
    });
    if (completed.exitCode !== 0 && NO_HISTORY.test(completed.stderr)) return undefined;
    const output = listing('bacct', completed);
    return output === undefined ? [] : inTurns(parseHistory(output));
  }

  /** LSF's control commands take an id or a name, never both, and the id may since have gone to another job. */
  async #stateOf(job: BatchRef): Promise<BatchJob['state']> {
    const command = { argv: ['bjobs', ...JOBS_FORMAT, job.batchId], env: QUERY_ENV } as const;
    const listed = await this.#jobsIn(
      listing('bjobs', await this.context.runner.runAs(job.account, command)),
    );
    return belongingTo([job], listed)[0]?.state ?? 'ended';
  }

  async #change(program: string, job: BatchRef, isDue: (state: BatchJob['state']) => boolean): Promise<void> {
    const state = await this.#stateOf(job);
    if (state === 'ended' || (isDue(state) && !(await this.#control(program, job))))
      throw hasEnded('LSF', job);
  }

  /** Gives whether the job was still there. */
  async #control(program: string, { account, batchId }: BatchRef): Promise<boolean> {
    const completed = await this.context.runner.runAs(account, { argv: [program, batchId], env: QUERY_ENV });
    const said = complaintOf(completed);
    if (GONE.test(said)) return false;
    checkPermitted('LSF', completed);
    if (!ALREADY.test(said)) outputOf(program, completed);
    return true;
  }
}
