// Sees one batch job through, with no store and no tracker.
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf } from '../../base/errors.js';
import type { Adapter, BatchJob, BatchLive, BatchRef } from '../../blah/adapter.js';
import type { Launch } from '../../blah/launch.js';
import type { BatchOptions } from '../../blah/options.js';
import type { WrapperResult } from '../../blah/wrapper/report.js';
import { failure, Halt } from './finding.js';

interface Following {
  readonly adapter: Adapter;
  readonly timing: Pick<BatchOptions, 'pollSeconds' | 'lostAfterSeconds'>;
  readonly readResult: () => Promise<WrapperResult | undefined>;
  /** When to give up. */
  readonly signal: AbortSignal;
  readonly onProgress: (text: string) => void;
}

export interface Outcome {
  readonly batchId: string;
  /** Absent if the batch system no longer lists the job. */
  readonly last?: BatchJob | BatchLive;
  readonly result?: WrapperResult;
}

const LONGEST_POLL_SECONDS = 2;
const CANCEL_MS = 15_000;

export const isOver = (job: Outcome['last']): boolean => job === undefined || job.state === 'ended';

/** Whatever happens, the job is out of the batch system afterwards, or the failure says that it is not. */
export async function runToEnd(launch: Launch, account: string, following: Following): Promise<Outcome> {
  const { adapter } = following;
  const attempt = { tag: launch.tag, account };
  const batchId = await adapter.submit(launch, account).catch(async (error: unknown) => {
    const isRefused = codeOf(error) === 'unsatisfiable';
    const landed = isRefused ? [] : await adapter.findByTag(attempt).catch(() => []);
    for (const id of landed) await cancel({ ...attempt, batchId: id }, following);
    throw new Halt(
      failure(
        `the batch system ${isRefused ? 'refused' : 'did not confirm'} the job ${launch.tag}: ${messageOf(error)}`,
        `see that ${account} may submit there, and look at the directives with crema jdl script -c`,
      ),
    );
  });

  const job = { ...attempt, batchId };
  let outcome: Outcome | undefined;
  try {
    return (outcome = await follow(job, following));
  } finally {
    if (!outcome || !isOver(outcome.last)) await cancel(job, following);
  }
}

async function stateOf(job: BatchRef, { adapter }: Following): Promise<Outcome['last']> {
  try {
    return (await adapter.poll([job]))[0];
  } catch (error) {
    return { state: 'unknown', reason: messageOf(error) };
  }
}

const pause = ({ timing }: Following) => sleep(Math.min(timing.pollSeconds, LONGEST_POLL_SECONDS) * 1000);

async function follow(job: BatchRef, following: Following): Promise<Outcome> {
  const { timing, readResult, signal, onProgress } = following;
  let lastHope = Date.now();
  while (true) {
    const last = await stateOf(job, following);
    onProgress(`test job ${job.batchId}: ${last?.state ?? 'ended'} ${last?.reason ?? ''}`);
    // NFS remembers that a file was missing, so the result is not looked for early. Even then it can be late.
    const result = isOver(last) ? await readResult() : undefined;
    if (!isOver(last) && last?.state !== 'held') lastHope = Date.now();
    const isLost = Date.now() - lastHope >= timing.lostAfterSeconds * 1000;
    if (result || isLost || signal.aborted) return { batchId: job.batchId, last, result };
    await pause(following);
  }
}

async function cancel(job: BatchRef, following: Following): Promise<void> {
  await following.adapter.cancel(job).catch((error: unknown) => {
    const message = `job ${job.batchId} of ${job.account} could not be cancelled: ${messageOf(error)}`;
    throw new Halt(failure(message, 'remove it from the batch system'));
  });
  // Until it has ended, it may write in its folder.
  const deadline = Date.now() + CANCEL_MS;
  while (!isOver(await stateOf(job, following)) && Date.now() < deadline) await pause(following);
}
