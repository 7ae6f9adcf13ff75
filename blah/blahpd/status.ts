// What the batch system and the wrapper say of a job, as HTCondor's status ad.
import type { BatchEnd, BatchLive, EndCause } from '../adapter.js';
import type { WrapperResult } from '../wrapper/report.js';

export const [IDLE, RUNNING, REMOVED, HELD] = [1, 2, 3, 5];
const COMPLETED = 4;

/** Named as in the ad. */
export interface Status {
  readonly BatchJobId?: string;
  readonly JobStatus: number;
  readonly HoldReason?: string;
  readonly ExitBySignal?: boolean;
  readonly ExitCode?: number;
  readonly ExitSignal?: number;
  readonly ExitReason?: string;
  readonly WorkerNode?: string;
  readonly CpusProvisioned?: number;
  readonly RemoteUserCpu?: number;
  readonly RemoteWallClockTime?: number;
}

export function statusAd(status: Status): string {
  const literal = (value: unknown) =>
    JSON.stringify(typeof value === 'string' ? value.slice(0, 2000).replace(/\p{Cc}/gu, ' ') : value);
  const given = Object.entries(status).filter(([, value]) => value !== undefined);
  return `[ ${given.map(([name, value]) => `${name} = ${literal(value)}`).join('; ')} ]`;
}

/** Nothing if the state is unknown. */
export function liveStatus({ state, reason }: BatchLive): Status | undefined {
  if (state === 'unknown') return undefined;
  if (state === 'queued' || state === 'running') return { JobStatus: state === 'queued' ? IDLE : RUNNING };
  return held(`the job is ${state} in the batch system`, reason);
}

const held = (what: string, detail?: string): Status => ({
  JobStatus: HELD,
  HoldReason: detail === undefined ? what : `${what} (${detail})`,
});

const OUT_OF_TIME = 'the job reached its wall time limit; raise BatchRuntime';
const IMPOSED: Partial<Record<EndCause, string>> = {
  'wall-time': OUT_OF_TIME,
  'out-of-memory': 'the job ran out of memory; raise RequestMemory',
  preempted: 'the job was preempted',
  'node-failure': 'the node that ran the job failed',
};
const [SIGKILL, SIGTERM] = [9, 15];

/** `problem` is why the payload's files could not be staged. */
export function finalStatus(
  end: BatchEnd | undefined,
  result: WrapperResult | undefined,
  problem?: string,
): Status {
  const usage = end?.usage;
  return {
    ...outcomeOf(end, result, problem),
    WorkerNode: usage?.nodes[0],
    CpusProvisioned: usage?.cpus,
    RemoteUserCpu: usage?.cpuSeconds ?? result?.cpuSeconds,
    RemoteWallClockTime: usage?.wallSeconds ?? (result && result.endTime - result.startTime),
  };
}

/** As in HTCondor's own universes, a job that could not be run, or whose files could not be moved, is held. */
function outcomeOf(end: BatchEnd | undefined, result: WrapperResult | undefined, problem?: string): Status {
  // A shell gives 128 + n for a program that signal n ended. Only the batch system knows who sent it.
  const signal = (result?.exitCode ?? 0) > 128 ? (result?.exitCode ?? 0) - 128 : undefined;
  const exited = { JobStatus: COMPLETED, ExitBySignal: false, ExitCode: result?.exitCode };
  if (result?.outcome === 'ran' && signal === undefined) return exited;
  if (end?.cause === 'cancelled') return { JobStatus: REMOVED };

  const killed = (ExitReason: string) => ({
    JobStatus: COMPLETED,
    ExitBySignal: true,
    ExitSignal: signal ?? (result ? SIGTERM : SIGKILL),
    ExitReason,
  });
  const imposed = result?.outcome === 'timed-out' ? OUT_OF_TIME : end && IMPOSED[end.cause];
  if (imposed !== undefined) return killed(imposed);
  if (result?.outcome === 'ran') return exited;
  if (result?.outcome === 'failed')
    return { ...held(problem ?? result.reason ?? 'the job failed'), ExitCode: result.exitCode };
  if (result ?? end?.cause === 'signalled') return killed('the job was interrupted by a signal');
  if (!end) return held('the job is lost: the batch system no longer knows it, and it left no result');
  return held("the job left no result; worker nodes must see crema-blahpd's sandboxDir", end.reason);
}
