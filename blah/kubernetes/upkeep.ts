// What the CE writes on a Job as it follows it.
import type { BatchEnd, BatchLive } from '../adapter.js';
import type { Patch } from './api.js';
import { NOTES } from './names.js';
import { type Ending, isFinished, runOf, type Seen } from './state.js';

/** Past its deadline a Job fails, and its pod gets TERM and its grace period. Deleting it would lose its record. */
const STOP = { suspend: false, parallelism: 0, activeDeadlineSeconds: 0 };

function startNotes(seen: Seen) {
  const run = seen.job.metadata?.annotations?.[NOTES.started] === undefined ? runOf(seen) : undefined;
  return run && { [NOTES.node]: run.node, [NOTES.started]: String(run.startTime) };
}

export const cancelling = (seen: Seen): Patch => ({
  metadata: { annotations: { ...startNotes(seen), [NOTES.cancelled]: 'true' } },
  spec: STOP,
});

/** For a Job whose submit will not be completed. It stays incomplete, so no poll shows it. */
export const DISCARDING: Patch = { spec: { ...STOP, ttlSecondsAfterFinished: 0 } };

/** What is still to be written on a Job that is in this state, if anything. */
export function upkeepOf(seen: Seen, state: BatchLive | BatchEnd, keepSeconds: number): Patch | undefined {
  const { job } = seen;
  const annotations = startNotes(seen);
  if (state.state !== 'ended') return annotations && { metadata: { annotations } };
  if (job.metadata?.annotations?.[NOTES.ending] !== undefined) return undefined;
  const { cause, reason, usage } = state;
  const ending: Ending = { cause, reason, time: usage?.endTime, isEstimated: usage?.isEstimated };
  // After any other end, Kubernetes finishes the Job by itself.
  const isGivenUp = !isFinished(job) && ['not-started', 'preempted', 'node-failure'].includes(cause);
  return {
    metadata: { annotations: { ...annotations, [NOTES.ending]: JSON.stringify(ending) } },
    spec: { ...(isGivenUp && STOP), ttlSecondsAfterFinished: keepSeconds },
  };
}
