import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CremaError } from '../../base/errors.js';
import { type Caller, limitedProxy } from '../gate.js';
import type { Attempt } from '../store/attempts.js';
import type { Description, Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { visibleJob } from './access.js';
import { attemptPath, checkSandboxName, type Folders, INPUTS, type OpenFile, orAbsent } from './folders.js';
import type { JobService } from './job-service.js';
import type { Lifecycle } from './lifecycle.js';
import type { SandboxService } from './sandbox-service.js';
import { isFinal } from './states.js';
import type { Submitter } from './submitter.js';

interface SessionParts {
  readonly store: Store;
  readonly folders: Folders;
  readonly lifecycle: Lifecycle;
  readonly jobs: JobService;
  readonly submitter: Submitter;
  readonly sandboxes: SandboxService;
}

/** All that is stored about a job. */
export interface JobDetails extends Description {
  readonly job: Job;
  readonly attempt?: Attempt;
  readonly proxyExpiresAt?: number;
  readonly usage?: ReturnType<Store['usage']['latestOf']>;
}

const STREAMS = ['stdout', 'stderr'] as const;

/**
 * A job's files as ARC has them: one folder, which holds the inputs until the job ends and the outputs after.
 * ARC has no call to start a job, so one that came through it starts when its last input is there.
 */
export class SessionService {
  constructor(private readonly parts: SessionParts) {}

  details(caller: Caller, id: string): JobDetails {
    const { store } = this.parts;
    const job = visibleJob(store, caller, id);
    const description = store.jobs.wholeDescription(job);
    const { delegationId } = description;
    return {
      ...description,
      job,
      attempt: store.attempts.latestOf(job),
      proxyExpiresAt: delegationId ? store.delegations.get(job.owner, delegationId)?.expiresAt : undefined,
      usage: isFinal(job.state) ? store.usage.latestOf(job) : undefined,
    };
  }

  async upload(...upload: Parameters<SandboxService['upload']>): Promise<void> {
    const { store, jobs, sandboxes } = this.parts;
    const [caller, id] = upload;
    try {
      await sandboxes.upload(...upload);
    } finally {
      // A second copy of a file holds the start back while it travels, even if it never arrives.
      const job = store.jobs.byId(id);
      if (job?.owner === caller.identity.owner && this.#isDue(job)) await jobs.start(caller, id);
    }
  }

  /** Starts the jobs whose last upload was the last thing that an earlier server did. Requests are served meanwhile. */
  async recover(): Promise<void> {
    const { store, lifecycle, submitter } = this.parts;
    for (const page of store.jobs.seqs({ states: ['REGISTERED'] })) {
      const due = page.flatMap((seq) => store.jobs.bySeq(seq) ?? []).filter((job) => this.#isDue(job));
      for (const job of await Promise.all(due.map((each) => lifecycle.start(each))))
        if (job.state === 'PENDING' && !store.attempts.openOf(job)) submitter.enqueue(job);
      await nextTurn();
    }
  }

  /** Sizes by path. */
  async list(caller: Caller, id: string): Promise<Map<string, number>> {
    const { store, sandboxes } = this.parts;
    const details = this.details(caller, id);
    const { job, spec } = details;
    const files = isFinal(job.state)
      ? new Map((await sandboxes.listOutput(caller, id)).map(({ name, size }) => [name, size]))
      : store.jobs.uploads(job);
    for (const path of STREAMS.flatMap((stream) => spec[stream] ?? [])) {
      const file = files.has(path) ? undefined : await this.#openStream(details, path);
      if (file) files.set(path, file.size);
    }
    return files;
  }

  async open(caller: Caller, id: string, path: string): Promise<OpenFile | undefined> {
    const details = this.details(caller, id);
    checkSandboxName(path);
    if (isFinal(details.job.state)) {
      const output = await this.parts.sandboxes.openOutput(caller, id, path).catch(orAbsent);
      return output ?? this.#openStream(details, path);
    }
    return (await this.#openStream(details, path)) ?? this.#openLive(caller, details, path);
  }

  /** These outlast a job that was killed before it could keep its outputs. */
  async #openStream({ job, spec, attempt }: JobDetails, path: string) {
    const stream = STREAMS.find((name) => spec[name] === path);
    return attempt && stream && this.parts.folders.open(job, attemptPath(attempt, stream));
  }

  async #openLive({ identity, isReadOnly }: Caller, { job, attempt }: JobDetails, path: string) {
    const { folders } = this.parts;
    // They may hold the owner's credentials.
    if (job.owner !== identity.owner)
      throw new CremaError('forbidden', `only the owner of job ${job.id} may read its working files`);
    if (isReadOnly) throw limitedProxy("lets those read a job's output, and not its working files");
    const working = attempt && (await folders.open(job, join(attemptPath(attempt, 'work'), path)));
    return working ?? folders.open(job, join(INPUTS, path));
  }

  #isDue(job: Job): boolean {
    const { store, jobs, sandboxes } = this.parts;
    if (job.state !== 'REGISTERED' || job.parent !== null || sandboxes.isUploading(job)) return false;
    return store.jobs.description(job).startsOnUpload === true && jobs.missingInputs(job).length === 0;
  }
}
