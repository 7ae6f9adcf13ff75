// What a Job and its pods say of an attempt.
import type { V1ContainerStatus, V1Job, V1Pod } from '@kubernetes/client-node';
import { z } from 'zod';
import { toSeconds } from '../../base/units.js';
import type { BatchEnd, BatchLive, BatchUsage } from '../adapter.js';
import { type DeviceNames, devicesHeldBy } from './devices.js';
import { CONTAINER, NOTES } from './names.js';
import type { KubernetesOptions } from './options.js';
import { parseQuantity } from './quantity.js';

export interface Seen {
  readonly job: V1Job;
  readonly pods: readonly V1Pod[];
  /** Why the Job has no pod, in the controller's words. */
  readonly obstacle?: string;
  /** Unix seconds. */
  readonly now: number;
}

type StateOptions = DeviceNames & Pick<KubernetesOptions, 'startSeconds'>;

const ENDING = z.object({
  cause: z.enum([
    'exited',
    'signalled',
    'cancelled',
    'wall-time',
    'out-of-memory',
    'preempted',
    'node-failure',
    'not-started',
  ]),
  reason: z.string().optional(),
  /** Unix seconds. */
  time: z.int().optional(),
  isEstimated: z.boolean().optional(),
});

export type Ending = z.output<typeof ENDING>;

/** A kubelet that is alive ends a deleted pod within its grace period. After this much more, there is none. */
const SILENT_NODE_SECONDS = 60;
const MAX_REASON = 300;
const SUSPENDED = { cause: 'preempted', reason: 'its Job was suspended' } as const;

/** By the reason of the condition DisruptionTarget. Any other is a preemption, a drain or a node short of something. */
const NODE_FAILURES = ['DeletionByTaintManager', 'DeletionByPodGC'];
const NO_SUCH_IMAGE =
  /^(InvalidImageName|ErrImageNeverPull)|^\w*Image\w*: .*(not found|manifest unknown|access denied)/;
/** What admission says of a pod that it will never take. A quota that is used up is what makes jobs wait. */
const NEVER_ADMITTED =
  /^(?!.*(exceeded quota|status unknown for quota|error looking up service account)).*(is forbidden|is invalid|denied the request)/;

/** A kubelet gives 1970 for a container that it could not start. */
const secondsOf = (date: Date | undefined): number | undefined =>
  (date && toSeconds(date.getTime())) || undefined;

function brief(...parts: (string | undefined)[]): string | undefined {
  const text = parts
    .filter(Boolean)
    .join(': ')
    .replace(/[\s\p{Cc}]+/gu, ' ');
  return text.trim().slice(0, MAX_REASON) || undefined;
}

const conditionOf = <Condition extends { type: string; status: string }>(
  { status }: { status?: { conditions?: Condition[] } },
  type: string,
  value = 'True',
) => status?.conditions?.find((each) => each.type === type && each.status === value);

const containerOf = (pod: V1Pod) => pod.status?.containerStatuses?.find(({ name }) => name === CONTAINER);

function startOf(pod: V1Pod): number | undefined {
  const { running, terminated } = containerOf(pod)?.state ?? {};
  return secondsOf((running ?? terminated)?.startedAt);
}

const isOver = ({ status }: V1Pod) => status?.phase === 'Succeeded' || status?.phase === 'Failed';

const isAbandoned = ({ metadata }: V1Pod, now: number) =>
  now > (secondsOf(metadata?.deletionTimestamp) ?? Infinity) + SILENT_NODE_SECONDS;

export const isFinished = (job: V1Job): boolean =>
  (conditionOf(job, 'Complete') ?? conditionOf(job, 'Failed')) !== undefined;

/** Holding a job deletes its pod, so there can be one that never ran beside the one that counts. */
export function podIn({ job, pods }: Pick<Seen, 'job' | 'pods'>): V1Pod | undefined {
  const noted = job.metadata?.annotations?.[NOTES.started];
  const started = pods.filter((pod) => startOf(pod) !== undefined);
  if (noted !== undefined) return started.find((pod) => String(startOf(pod)) === noted) ?? pods.find(isOver);
  return started[0] ?? pods.find(({ metadata }) => !metadata?.deletionTimestamp);
}

/** Where and when the job started, by its pod or else by the note that outlives that. */
export function runOf(seen: Pick<Seen, 'job' | 'pods'>): { node: string; startTime: number } | undefined {
  const notes = seen.job.metadata?.annotations ?? {};
  const pod = podIn(seen);
  const startTime = Number(notes[NOTES.started]) || (pod && startOf(pod));
  const node = notes[NOTES.node] ?? pod?.spec?.nodeName;
  return startTime === undefined || node === undefined ? undefined : { node, startTime };
}

function disruptionOf(pod: V1Pod): Ending | undefined {
  const disruption = conditionOf(pod, 'DisruptionTarget');
  if (!disruption) return undefined;
  const cause = NODE_FAILURES.includes(disruption.reason ?? '') ? 'node-failure' : 'preempted';
  return { cause, reason: brief(disruption.message ?? disruption.reason) };
}

function causeOf(pod: V1Pod): Ending {
  const { reason, message, initContainerStatuses = [] } = pod.status ?? {};
  const ends = [...initContainerStatuses, containerOf(pod)].map((status) => status?.state?.terminated);
  const end = ends.find((each) => each?.exitCode) ?? ends.at(-1);
  const said = brief(message) ?? brief(end?.message) ?? (end && `exit code ${end.exitCode}`);
  const disruption = disruptionOf(pod);
  if (disruption) return disruption;
  if (startOf(pod) === undefined && end?.reason !== 'ContainerStatusUnknown')
    return { cause: 'not-started', reason: said };
  if (reason === 'DeadlineExceeded') return { cause: 'wall-time' };
  if (end?.reason === 'OOMKilled') return { cause: 'out-of-memory' };
  if (pod.metadata?.deletionTimestamp) return { cause: 'cancelled', reason: 'its pod was deleted' };
  // The node was restarted, and its containers with it.
  if (reason !== 'Evicted' && /^(ContainerStatus)?Unknown$/.test(end?.reason ?? ''))
    return { cause: 'node-failure', reason: said };
  return { cause: reason === 'Evicted' || (end?.exitCode ?? 0) > 128 ? 'signalled' : 'exited', reason: said };
}

function waitingOf({ status }: V1Pod): string | undefined {
  const all: V1ContainerStatus[] = [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
  ];
  const waiting = all.find(({ state }) => state?.waiting)?.state?.waiting;
  return waiting && [waiting.reason, waiting.message].filter(Boolean).join(': ');
}

function endOfPod(pod: V1Pod, now: number, { startSeconds }: StateOptions): Ending | undefined {
  if (isOver(pod)) {
    const time = secondsOf(containerOf(pod)?.state?.terminated?.finishedAt);
    return time === undefined ? { ...causeOf(pod), ...lastSignOf(pod) } : { ...causeOf(pod), time };
  }
  if (isAbandoned(pod, now))
    return {
      cause: 'node-failure',
      reason: `node ${pod.spec?.nodeName ?? ''} does not answer`,
      ...lastSignOf(pod),
    };

  // Kubernetes would try for ever, and the pod holds its GPUs meanwhile.
  const boundAt = secondsOf(conditionOf(pod, 'PodScheduled')?.lastTransitionTime);
  if (boundAt === undefined || startOf(pod) !== undefined) return undefined;
  const waiting = waitingOf(pod);
  if (NO_SUCH_IMAGE.test(waiting ?? '')) return { cause: 'not-started', reason: brief(waiting) };
  if (now <= boundAt + startSeconds) return undefined;
  return { cause: 'not-started', reason: brief(`its pod did not start in ${startSeconds} s`, waiting) };
}

/** The control plane marks a node's pods as not ready when it loses the node. */
function lastSignOf(pod: V1Pod) {
  const lost = conditionOf(pod, 'Ready', 'False')?.lastTransitionTime ?? pod.metadata?.deletionTimestamp;
  return { time: secondsOf(lost), isEstimated: true };
}

/** The Job's condition is set when its last pod has ended. */
function endWithoutPod(seen: Seen): Ending | undefined {
  const { job, pods, obstacle, now } = seen;
  const finish = conditionOf(job, 'Complete') ?? conditionOf(job, 'Failed');
  const time = secondsOf(finish?.lastTransitionTime);
  if (finish?.type === 'Complete') return { cause: 'exited', time };
  if (finish?.reason === 'PodFailurePolicy')
    return { cause: 'preempted', reason: brief(finish.message), time };
  if (finish?.reason === 'DeadlineExceeded') return { cause: 'wall-time', time };
  if (finish) return { cause: 'cancelled', reason: 'its pod was deleted', time };

  if (NEVER_ADMITTED.test(obstacle ?? '')) return { cause: 'not-started', reason: brief(obstacle) };
  if (!job.spec?.suspend && pods.length > 0 && pods.every((pod) => isAbandoned(pod, now)))
    return { cause: 'node-failure', reason: 'its node does not answer' };
  // Resumed, it would get a second pod.
  const suspension = job.status?.conditions?.find(({ type }) => type === 'Suspended');
  if (!runOf(seen) || !(job.spec?.suspend === true || pods.length > 0)) return undefined;
  const suspendedAt = secondsOf(suspension?.lastTransitionTime);
  return { ...SUSPENDED, time: suspendedAt, isEstimated: true };
}

function usageOf(seen: Seen, { time, isEstimated }: Ending, options: StateOptions): BatchUsage | undefined {
  const run = runOf(seen);
  if (!run) return undefined;
  const { spec } = seen.job.spec?.template ?? {};
  const endTime = Math.max(time ?? seen.now, run.startTime);
  return {
    startTime: run.startTime,
    endTime,
    wallSeconds: endTime - run.startTime,
    cpus: Math.ceil(parseQuantity(spec?.containers[0]?.resources?.limits?.cpu)),
    nodes: [run.node],
    devices: devicesHeldBy(spec, options),
    isEstimated,
  };
}

function liveStateOf(seen: Seen, pod: V1Pod | undefined): BatchLive {
  const { job, obstacle } = seen;
  const isLeaving = pod ? pod.metadata?.deletionTimestamp !== undefined : runOf(seen) !== undefined;
  if (isLeaving || job.metadata?.annotations?.[NOTES.cancelled] !== undefined) return { state: 'unknown' };
  const isPaused = pod?.metadata?.annotations?.[NOTES.suspended] !== undefined;
  if (pod && startOf(pod) !== undefined) return { state: isPaused ? 'suspended' : 'running' };
  if (job.spec?.suspend === true || isPaused) return { state: 'held' };
  const unscheduled =
    pod && conditionOf(pod, 'PodScheduled', 'False')?.message?.replace(/ (no new claims|preemption:).*/, '');
  return { state: 'queued', reason: brief(pod ? (unscheduled ?? waitingOf(pod)) : obstacle) };
}

function notedEndingOf({ metadata }: V1Job): Ending | undefined {
  const noted = metadata?.annotations?.[NOTES.ending];
  try {
    return noted === undefined ? undefined : ENDING.parse(JSON.parse(noted));
  } catch {
    return undefined;
  }
}

function endingOf(seen: Seen, pod: V1Pod | undefined, options: StateOptions): Ending | undefined {
  const { job, now } = seen;
  const ending = pod ? endOfPod(pod, now, options) : endWithoutPod(seen);
  if (ending && job.metadata?.annotations?.[NOTES.cancelled] !== undefined)
    return { ...ending, cause: 'cancelled', reason: undefined };
  return ending?.cause === 'cancelled' && job.spec?.suspend ? { ...ending, ...SUSPENDED } : ending;
}

export function stateOf(seen: Seen, options: StateOptions): BatchLive | BatchEnd {
  const pod = podIn(seen);
  const ending = notedEndingOf(seen.job) ?? endingOf(seen, pod, options);
  if (!ending) return liveStateOf(seen, pod);
  return {
    state: 'ended',
    cause: ending.cause,
    reason: ending.reason,
    usage: usageOf(seen, ending, options),
  };
}
