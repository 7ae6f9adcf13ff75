import type { AcceleratorType } from '../accelerators/model.js';

/** Where a figure came from. A job can alter what its wrapper reports, but not what the batch system does. */
type Source = 'batch' | 'wrapper' | 'estimate';

export interface Benchmark {
  readonly type: 'HEPscore23' | 'HEPSPEC' | 'Si2k';
  /** Per core. */
  readonly value: number;
}

/** What was measured on an allocation's devices. A figure that was not measured is absent, never zero. */
export interface DeviceUse {
  /** A job can alter what its wrapper reports, but not what the site's epilog does. */
  readonly source: 'epilog' | 'wrapper';
  /** How many of the devices these figures cover. Busy time is to be compared with theirs alone. */
  readonly devices: number;
  /** Time with a kernel of the job running, summed over those devices. */
  readonly busySeconds?: number;
  /** On any one device. */
  readonly peakMemoryMiB?: number;
  readonly energyJoules?: number;
  /** Some of the job's processes may be missing, so that the figures are lower bounds. */
  readonly isPartial?: boolean;
}

/** Devices of one model that an attempt held, over all of its nodes. */
export interface Allocation {
  readonly type: AcceleratorType;
  readonly model?: string;
  readonly count: number;
  /** For a MIG slice: the part of a card that each is. */
  readonly cardFraction?: number;
  /** `count` × `cardFraction` × wall time. This is time held, not time in use. */
  readonly allocatedSeconds: number;
  readonly use?: DeviceUse;
}

/** What one attempt of a job used. Plain JSON; once sealed it never changes. What is unknown is absent. */
export interface UsageRecord {
  /** Unique across a site's CEs: the attempt's tag. */
  readonly id: string;
  readonly jobId: string;
  readonly batchId: string;
  readonly site: string;
  readonly hostname: string;
  /** `host:8443/cream-slurm-gpu` */
  readonly ceId: string;
  /** The back end's type: `slurm`. */
  readonly batchSystem: string;
  readonly queue: string;
  readonly account: string;
  readonly dn: string;
  /** The primary FQAN. */
  readonly fqan?: string;
  readonly vo?: string;
  /** Unix seconds. */
  readonly startTime: number;
  readonly endTime: number;
  readonly wallSeconds: number;
  /** Summed over all cores. */
  readonly cpuSeconds?: number;
  readonly maxRssKiB?: number;
  readonly cpus: number;
  readonly nodes: number;
  readonly accelerators: readonly Allocation[];
  readonly benchmark?: Benchmark;
  readonly sources: { readonly wall: Source; readonly cpu?: Source };
  /** Sealed by a deadline, because the batch system's figures never came. */
  readonly estimated: boolean;
}
