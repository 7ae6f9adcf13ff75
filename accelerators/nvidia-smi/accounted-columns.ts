import { checkWidth, type Heading, percentOf, serialOf, textOf, wholeNumberOf } from './csv.js';

/** One entry of the driver's table: one process on one GPU. What is unknown is null, never zero. */
export interface AccountedProcess {
  readonly pid: number | null;
  /** The UUID, else the bus id, else the serial number. */
  readonly gpu: string | null;
  readonly model: string | null;
  /** Percent of `timeMs` with a kernel running. */
  readonly utilization: number | null;
  /** How long the process had a context on the GPU, busy or not. It is 0 until the process ends. */
  readonly timeMs: number | null;
  /** Percent of `timeMs` with memory being read or written. */
  readonly memoryUtilization: number | null;
  readonly maxMemoryMiB: number | null;
}

/** The fields of `--query-accounted-apps`. Those with a unit belong to no other query. */
const COLUMNS = {
  timestamp: {},
  gpu_name: {},
  gpu_bus_id: {},
  gpu_serial: {},
  gpu_uuid: {},
  vgpu_instance: {},
  pid: {},
  gpu_utilization: { unit: '%', alias: 'gpu_util' },
  mem_utilization: { unit: '%', alias: 'mem_util' },
  max_memory_usage: { unit: 'MiB' },
  time: { unit: 'ms' },
} satisfies Record<string, ColumnFacts>;

interface ColumnFacts {
  readonly unit?: string;
  readonly alias?: string;
}

type Column = keyof typeof COLUMNS;

/** The column of each cell of a row; a column that is not nvidia-smi's is undefined. */
export type Layout = readonly (Column | undefined)[];

export const COLUMN_NAMES = Object.keys(COLUMNS) as Column[];

const factsOf = (column: Column): ColumnFacts => COLUMNS[column];

const BY_NAME = new Map(
  COLUMN_NAMES.flatMap((column) => [[column, column] as const, [factsOf(column).alias, column] as const]),
);

export const columnOf = (heading: Heading): Column | undefined => BY_NAME.get(heading.name);

export const unitOf = (column: Column): string | undefined => factsOf(column).unit;

export function readRow(cells: readonly string[], layout: Layout): AccountedProcess {
  checkWidth(cells, layout.length);
  const cell = (column: Column) => cells[layout.indexOf(column)];
  const number = (column: Column) => wholeNumberOf(cell(column), column, unitOf(column));
  const percent = (column: Column) => percentOf(cell(column), column);
  return {
    pid: number('pid'),
    gpu: textOf(cell('gpu_uuid')) ?? textOf(cell('gpu_bus_id')) ?? serialOf(cell('gpu_serial'), 'gpu_serial'),
    model: textOf(cell('gpu_name')),
    utilization: percent('gpu_utilization'),
    timeMs: number('time'),
    memoryUtilization: percent('mem_utilization'),
    maxMemoryMiB: number('max_memory_usage'),
  };
}
