import type { AcceleratorType } from '../accelerators/model.js';
import { isoSeconds } from '../base/iso-time.js';
import { sum } from '../base/sum.js';
import { gpuModelOf, gpusOf, type GpuUse, gpuUseOf } from './gpu-use.js';
import type { UsageRecord } from './record.js';

export type Cell = string | number | boolean | null | undefined;

const COLUMNS: Record<string, (record: UsageRecord, gpu: GpuUse) => Cell> = {
  id: (record) => record.id,
  jobId: (record) => record.jobId,
  batchId: (record) => record.batchId,
  site: (record) => record.site,
  ceId: (record) => record.ceId,
  queue: (record) => record.queue,
  account: (record) => record.account,
  dn: (record) => record.dn,
  fqan: (record) => record.fqan,
  vo: (record) => record.vo,
  startTime: (record) => isoSeconds(record.startTime * 1000),
  endTime: (record) => isoSeconds(record.endTime * 1000),
  wallSeconds: (record) => record.wallSeconds,
  cpuSeconds: (record) => record.cpuSeconds,
  maxRssKiB: (record) => record.maxRssKiB,
  cpus: (record) => record.cpus,
  nodes: (record) => record.nodes,
  gpus: (record) => total(record, 'GPU', 'count'),
  gpuModel: (record) => gpuModelOf(record.accelerators),
  gpuAllocatedSeconds: (_, gpu) => gpu.allocatedSeconds,
  gpuMeasuredSeconds: (_, gpu) => gpu.measuredSeconds,
  gpuBusySeconds: (_, gpu) => gpu.busySeconds,
  gpuEfficiency: (_, gpu) => gpu.efficiency,
  gpuPeakMemoryMiB: (_, gpu) => gpu.peakMemoryMiB,
  gpuEnergyJoules: (_, gpu) => gpu.energyJoules,
  gpuPartial: (record, gpu) => (gpuSourceOf(record) ? gpu.isPartial : undefined),
  mics: (record) => total(record, 'MIC', 'count'),
  micAllocatedSeconds: (record) => total(record, 'MIC', 'allocatedSeconds'),
  benchmarkType: (record) => record.benchmark?.type,
  benchmark: (record) => record.benchmark?.value,
  wallSource: (record) => record.sources.wall,
  cpuSource: (record) => record.sources.cpu,
  gpuSource: gpuSourceOf,
  estimated: (record) => record.estimated,
};

/**
 * Where a spreadsheet would see a formula begin. One that splits at semicolons or tabs, as in
 * much of Europe, starts cells in the middle of ours.
 */
const FORMULA_START = /(?<=^|[;\t\r\n])(?=[ "]*[=+\-@])/g;

/** RFC 4180, with a row for each record. An unknown figure is an empty cell. */
export function* csvTable(records: Iterable<UsageRecord>): Iterable<string> {
  const columns = Object.values(COLUMNS);
  yield csvRow(Object.keys(COLUMNS));
  for (const record of records) {
    const gpu = gpuUseOf(record.accelerators);
    yield csvRow(columns.map((valueOf) => valueOf(record, gpu)));
  }
}

export function csvRow(cells: readonly Cell[]): string {
  return `${cells.map(escape).join(',')}\r\n`;
}

function escape(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  if (!/[",;\t\r\n]|^ *[=+\-@]/.test(cell)) return cell;
  const inert = cell.replace(FORMULA_START, "'");
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function gpuSourceOf({ accelerators }: UsageRecord): string {
  return [...new Set(gpusOf(accelerators).flatMap(({ use }) => use?.source ?? []))].join(' + ');
}

function total(record: UsageRecord, type: AcceleratorType, figure: 'count' | 'allocatedSeconds'): number {
  return sum(record.accelerators, (held) => (held.type === type ? held[figure] : 0));
}
