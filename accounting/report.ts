import { CremaError } from '../base/errors.js';
import { isoSeconds } from '../base/iso-time.js';
import { gpuModelOf, gpuUseOf, plus, ratio } from './gpu-use.js';
import { monthNameOf } from './months.js';
import type { UsageRecord } from './record.js';
import type { Grouping } from './report-terms.js';
import { FIGURES, type Figures, type Totals } from './totals.js';

const MAX_REPORT_ROWS = 50_000;

/** A group's keys: those that the report is by. `null` is no VO, or no GPU. */
type Keys = { readonly [Name in Grouping]?: string | null };
type Sums = { -readonly [Name in keyof Figures]: Figures[Name] };

export type ReportFigures = ReturnType<typeof figuresOf>;
type ReportRow = Keys & ReportFigures;
export type IdleJob = ReturnType<typeof idleJobOf>;

/** A figure that was not measured is absent. Efficiencies are fractions. */
export interface Report {
  readonly by: readonly Grouping[];
  readonly rows: readonly ReportRow[];
  readonly total: ReportFigures;
  /** Those that wasted most, first. `total.idleJobs` counts them all. */
  readonly idle: readonly IdleJob[];
}

const KEY_OF: Record<Grouping, (totals: Totals) => string | null> = {
  month: ({ latestEnd }) => monthNameOf(latestEnd),
  vo: ({ kind }) => kind.vo ?? null,
  user: ({ kind }) => kind.dn,
  queue: ({ kind }) => kind.queue,
  model: ({ kind }) => (kind.gpuModel === '' ? 'unknown' : (kind.gpuModel ?? null)),
};

const JOULES_PER_KWH = 3_600_000;
const hours = (seconds: number | undefined) => ratio(seconds, 3600);

function figuresOf(sums: Figures) {
  return {
    jobs: sums.jobs ?? 0,
    wallHours: hours(sums.wallSeconds) ?? 0,
    cpuHours: hours(sums.cpuSeconds),
    cpuEfficiency: ratio(sums.cpuSeconds, sums.coreSeconds),
    gpuAllocatedHours: hours(sums.gpuAllocatedSeconds) ?? 0,
    gpuMeasuredHours: hours(sums.gpuMeasuredSeconds),
    gpuBusyHours: hours(sums.gpuBusySeconds),
    gpuEfficiency: ratio(sums.gpuBusySeconds, sums.gpuMeasuredSeconds),
    gpuEnergyKWh: ratio(sums.gpuEnergyJoules, JOULES_PER_KWH),
    micAllocatedHours: hours(sums.micAllocatedSeconds) ?? 0,
    idleJobs: sums.idleJobs ?? 0,
    partialJobs: sums.partialJobs ?? 0,
  };
}

function idleJobOf({ jobId, batchId, endTime, dn, vo, queue, accelerators }: UsageRecord) {
  const { measuredSeconds = 0, busySeconds = 0, efficiency = 0 } = gpuUseOf(accelerators);
  return {
    jobId,
    batchId,
    endedAt: isoSeconds(endTime * 1000),
    user: dn,
    vo: vo ?? null,
    queue,
    model: gpuModelOf(accelerators) || 'unknown',
    gpuIdleHours: hours(measuredSeconds - busySeconds) ?? 0,
    gpuEfficiency: efficiency,
  };
}

export function reportOf(
  allTotals: Iterable<Totals>,
  by: readonly Grouping[],
  idle: readonly UsageRecord[],
): Report {
  const groups = new Map<string, { readonly keys: (string | null)[]; readonly sums: Sums }>();
  const total: Sums = {};
  for (const totals of allTotals) {
    const keys = by.map((name) => KEY_OF[name](totals));
    // This sorts as the keys do, one after another.
    const id = keys.join('\0');
    const group = groups.get(id) ?? { keys, sums: {} };
    if (groups.set(id, group).size > MAX_REPORT_ROWS)
      throw new CremaError(
        'too-large',
        `the report has over ${MAX_REPORT_ROWS} rows; group it by less, or ask for fewer days`,
      );
    for (const sums of [group.sums, total]) {
      for (const name of FIGURES) sums[name] = plus(sums[name], totals[name]);
    }
  }
  const rows = [...groups]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, { keys, sums }]) =>
      Object.assign(
        Object.fromEntries(by.map((name, index) => [name, keys[index]])) as Keys,
        figuresOf(sums),
      ),
    );
  return { by, rows, total: figuresOf(total), idle: idle.map(idleJobOf) };
}
