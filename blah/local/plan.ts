import { sum } from '../../base/sum.js';
import type { LocalDevice, LocalJob } from './queue.js';

export interface Machine {
  readonly slots: number;
  readonly memoryMiB: number;
  readonly devices: readonly LocalDevice[];
}

interface Start {
  readonly job: LocalJob;
  readonly devices: readonly LocalDevice[];
}

export const holdsResources = ({ state }: LocalJob): boolean => state === 'running' || state === 'suspended';

/** The devices that a job would take out of those given, or `undefined` if they are too few. */
function devicesFor(
  job: LocalJob,
  machine: Machine,
  free: readonly LocalDevice[],
): LocalDevice[] | undefined {
  const { count, batchName } = job.gpus ?? { count: machine.devices.length };
  const fitting = free.filter((device) => batchName === undefined || device.batchName === batchName);
  return fitting.length >= count ? fitting.slice(0, count) : undefined;
}

/**
 * Which waiting jobs start now. First come, first served: a job that must wait reserves its slots, its memory and the free
 * GPUs that it could use. Later jobs may use what is left, so they can pass it but never starve it.
 */
export function plan(jobs: readonly LocalJob[], machine: Machine): Start[] {
  const running = jobs.filter(holdsResources);
  const taken = new Set(running.flatMap((job) => job.devices.map(({ id }) => id)));
  let freeSlots = machine.slots - sum(running, (job) => job.slots);
  let freeMiB = machine.memoryMiB - sum(running, (job) => job.memoryMiB);
  let freeDevices = machine.devices.filter(({ id }) => !taken.has(id));
  const reserved = new Set<string>();

  const starts: Start[] = [];
  for (const job of jobs.filter(({ state }) => state === 'queued')) {
    if (freeSlots <= 0) break;
    const devices = devicesFor(job, machine, freeDevices);
    if (devices && job.slots <= freeSlots && job.memoryMiB <= Math.max(freeMiB, 0))
      starts.push({ job, devices });
    else if (!devices) {
      // Of the jobs that wait for one kind of GPU only the first reserves slots, or a few would take them all.
      const kind = job.gpus?.batchName ?? '';
      freeDevices = freeDevices.filter(({ batchName }) => kind !== '' && batchName !== kind);
      if (reserved.has(kind)) continue;
      reserved.add(kind);
    }
    freeSlots -= job.slots;
    freeMiB -= job.memoryMiB;
    freeDevices = freeDevices.filter((device) => !devices?.includes(device));
  }
  return starts;
}
