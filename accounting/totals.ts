import { sum } from '../base/sum.js';
import { gpusOf, gpuUseOf, idleSecondsOf } from './gpu-use.js';
import type { UsageRecord } from './record.js';

const SHARED = [
  'site',
  'hostname',
  'ceId',
  'batchSystem',
  'queue',
  'account',
  'dn',
  'fqan',
  'vo',
  'cpus',
  'nodes',
  'benchmark',
] as const satisfies (keyof UsageRecord)[];

/** What records must agree in to be added up: all that a summary or a report can tell them apart by. */
export type Kind = Pick<UsageRecord, (typeof SHARED)[number]> & {
  readonly hasCpuTime: boolean;
  /** Absent without GPUs; empty for GPUs of an unknown model. */
  readonly gpuModel?: string;
};

/** Each is a column of the store. */
export const FIGURES = [
  'jobs',
  'wallSeconds',
  'cpuSeconds',
  // Cores times wall time, of the jobs whose CPU time is known.
  'coreSeconds',
  'gpuAllocatedSeconds',
  'gpuMeasuredSeconds',
  'gpuBusySeconds',
  'gpuEnergyJoules',
  'micAllocatedSeconds',
  'idleJobs',
  'partialJobs',
] as const;

/** A figure that none of the records has is absent. */
export type Figures = { readonly [Name in (typeof FIGURES)[number]]?: number };

/** Records of one kind that ended in one UTC month, added up. */
export interface Totals extends Figures {
  readonly kind: Kind;
  /** One of them, for a warning to name. */
  readonly jobId: string;
  readonly earliestEnd: number;
  readonly latestEnd: number;
}

/** One for each GPU model that the job held. The first has all but the GPU figures, so that they add up. */
export function totalsOf(record: UsageRecord): Totals[] {
  const { jobId, endTime, cpus, wallSeconds, cpuSeconds, accelerators } = record;
  const shared = Object.fromEntries(SHARED.map((key) => [key, record[key]])) as unknown as Kind;
  const hasCpuTime = cpuSeconds !== undefined;
  const ofJob: Figures = {
    jobs: 1,
    // Rounded per job, so that a summary agrees with the sum of APEL's job records.
    wallSeconds: Math.round(wallSeconds),
    ...(hasCpuTime && { cpuSeconds: Math.round(cpuSeconds), coreSeconds: cpus * Math.round(wallSeconds) }),
    micAllocatedSeconds: sum(accelerators, ({ type, allocatedSeconds }) =>
      type === 'MIC' ? allocatedSeconds : 0,
    ),
    idleJobs: Number(idleSecondsOf(accelerators) !== undefined),
    partialJobs: Number(gpuUseOf(accelerators).isPartial),
  };
  const gpus = gpusOf(accelerators);
  return (gpus.length > 0 ? gpus : [undefined]).map((gpu, index) => {
    const use = gpuUseOf(gpu ? [gpu] : []);
    return {
      kind: { ...shared, hasCpuTime, gpuModel: gpu && (gpu.model ?? '') },
      jobId,
      earliestEnd: endTime,
      latestEnd: endTime,
      gpuAllocatedSeconds: use.allocatedSeconds,
      gpuMeasuredSeconds: use.measuredSeconds,
      gpuBusySeconds: use.busySeconds,
      gpuEnergyJoules: use.energyJoules,
      ...(index === 0 && ofJob),
    };
  });
}
