import type { EndCause } from '../../blah/adapter.js';
import { type Attempt, isInBatchSystem } from '../store/attempts.js';
import type { JobState } from './states.js';

export interface Verdict {
  readonly state: JobState;
  readonly reason?: string;
  readonly exitCode?: number;
  /** No fault of the job's, so that RetryCount applies. */
  readonly isMishap?: boolean;
}

export const CANCELLED: Verdict = { state: 'CANCELLED', reason: 'cancelled on request' };

/** As a workflow counts it. DONE-OK alone says only that the payload ran to its end. */
export const hasSucceeded = ({ state, exitCode }: { state: JobState; exitCode?: number | null }): boolean =>
  state === 'DONE-OK' && exitCode === 0;

const OUT_OF_TIME: Verdict = {
  state: 'DONE-FAILED',
  reason: 'the job reached its wall time limit; raise MaxWallTime',
};

/** The causes that say the batch system ended the job, whatever the wrapper saw of it. */
const IMPOSED: Partial<Record<EndCause, Verdict>> = {
  cancelled: { state: 'CANCELLED', reason: 'cancelled in the batch system, not through the CE' },
  'wall-time': OUT_OF_TIME,
  'out-of-memory': { state: 'DONE-FAILED', reason: 'the job ran out of memory; raise MaxMemory' },
  preempted: { state: 'DONE-FAILED', reason: 'the job was preempted', isMishap: true },
  'node-failure': { state: 'DONE-FAILED', reason: 'the node that ran the job failed', isMishap: true },
};

const FOLDER_HINT =
  "worker nodes must see the job's folder or, with lrms.sharedFileSystem off, reach the CE with curl";
const SEE_LOG = 'see crema logs --stream batch';

/** A shell gives 128 + n for a program that signal n ended. */
const bySignal = (exitCode = 0): boolean => exitCode > 128;

/** How a job ends, or `undefined` while that is not known. */
export function verdictOf(attempt: Attempt, cancelRequested: boolean): Verdict | undefined {
  const { result, end, payloadStarted } = attempt;
  const exitCode = result?.exitCode;
  if (result?.outcome === 'failed') return { state: 'DONE-FAILED', reason: result.reason, exitCode };
  if (result?.outcome === 'timed-out') return OUT_OF_TIME;
  if (result?.outcome === 'ran' && !bySignal(exitCode)) return { state: 'DONE-OK', exitCode };

  // Only the batch system knows who sent a signal, and why.
  if (isInBatchSystem(attempt)) return undefined;
  if (cancelRequested) return CANCELLED;
  const imposed = end && IMPOSED[end.cause];
  if (imposed) return imposed;
  if (result?.outcome === 'ran') return { state: 'DONE-OK', exitCode };
  if (result) return { state: 'DONE-FAILED', reason: 'the job was interrupted by a signal', exitCode };
  if (!end)
    return {
      state: 'DONE-FAILED',
      reason: 'the job is lost: the batch system no longer knows it, and it left no result',
      isMishap: true,
    };

  const said = end.reason === undefined ? '' : ` (${end.reason})`;
  if (end.cause === 'not-started' && !payloadStarted)
    return { state: 'ABORTED', reason: `the batch system could not start the job${said}` };
  if (end.cause === 'signalled')
    return { state: 'DONE-FAILED', reason: `the job was killed${said}; ${SEE_LOG}` };
  const hint = payloadStarted ? SEE_LOG : FOLDER_HINT;
  return { state: 'DONE-FAILED', reason: `the job ended without leaving a result${said}; ${hint}` };
}
