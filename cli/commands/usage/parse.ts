import { Command } from 'commander';
import type { AccountedProcess } from '../../../accelerators/nvidia-smi/accounted-columns.js';
import { totalsOf } from '../../../accelerators/nvidia-smi/totals.js';
import type { GpuState } from '../../../accelerators/reading.js';
import { readInput } from '../../files.js';
import { examples, jsonOption } from '../../options.js';
import { note, print, printJson, printTable } from '../../terminal.js';

type Columns<Row> = Readonly<Partial<Record<keyof Row, string>>>;

const GPU_COLUMNS: Columns<GpuState> = {
  gpu: 'GPU',
  model: 'MODEL',
  utilization: 'UTILIZATION %',
  usedMemoryMiB: 'USED MiB',
  memoryMiB: 'MEMORY MiB',
  powerWatts: 'POWER W',
  energyJoules: 'ENERGY J',
  isAccounting: 'ACCOUNTING',
  isMig: 'MIG',
};

const PROCESS_COLUMNS: Columns<AccountedProcess> = {
  pid: 'PID',
  gpu: 'GPU',
  model: 'MODEL',
  utilization: 'UTILIZATION %',
  timeMs: 'TIME ms',
  maxMemoryMiB: 'PEAK MiB',
};

export const parse = new Command('parse')
  .description('read the output of nvidia-smi or rocm-smi; exit with 1 if a row cannot be read')
  .argument(
    '<file>',
    'from nvidia-smi --query-accounted-apps, --query-gpu or -q -x, or rocm-smi --json; - for standard input',
  )
  .option('--fields <names>', 'the columns of a file with no header, separated by commas', (text) =>
    text.split(','),
  )
  .addOption(jsonOption())
  .addHelpText(
    'after',
    examples(
      'crema usage parse accounted.csv',
      'crema usage parse bare.csv --fields pid,gpu_uuid,time --json',
      'nvidia-smi -q -x | crema usage parse -',
    ),
  )
  .action(async (file: string, { fields, json }: { fields?: string[]; json?: boolean }) => {
    const { MAX_INPUT_BYTES } = await import('../../../accelerators/nvidia-smi/lines.js');
    const { readToolOutput } = await import('../../../accelerators/tool-output.js');
    const source = await readInput(file, MAX_INPUT_BYTES);
    const { processes, gpus, problems, hasAccounting } = await readToolOutput(source, { fields, file });
    for (const { line, message } of problems) note(`${file}:${line}: ${message}`);
    if (problems.length > 0) process.exitCode = 1;
    else if (hasAccounting && processes.length === 0) note(`No processes: ${whyNoProcesses(gpus)}.`);

    // Every row has the five keys of a process, whatever the form.
    const gpuRows = hasAccounting ? [] : gpus.map((gpu) => ({ pid: null, ...gpu, timeMs: null }));
    if (json) return printJson([...gpuRows, ...processes]);

    printRows(gpus, GPU_COLUMNS);
    if (gpus.length > 0 && processes.length > 0) print('');
    printRows(processes, PROCESS_COLUMNS);
    if (hasAccounting && processes.length > 0) printTotals(processes);
  });

function whyNoProcesses(gpus: readonly GpuState[]): string {
  const areAll = (test: (gpu: GpuState) => boolean | null) => gpus.length > 0 && gpus.every(test);
  if (areAll(({ isMig }) => isMig)) return 'there is no accounting in MIG mode';
  if (areAll(({ isAccounting }) => isAccounting === false)) return 'accounting is off (nvidia-smi -am 1)';
  if (areAll(({ isAccounting }) => isAccounting)) return 'none ran since accounting was turned on or cleared';
  return 'none ran, or accounting is off (nvidia-smi -am 1), or the GPUs are in MIG mode';
}

/** Without the columns that are unknown throughout. */
function printRows<Row>(rows: readonly Row[], columns: Columns<Row>): void {
  const keys = (Object.keys(columns) as (keyof Row)[]).filter((key) => rows.some((row) => row[key] !== null));
  const cellOf = (value: Row[keyof Row]) =>
    typeof value === 'boolean' ? (value ? 'on' : 'off') : String(value ?? 'unknown');
  if (keys.length === 0) return;
  printTable([
    keys.map((key) => columns[key] ?? ''),
    ...rows.map((row) => keys.map((key) => cellOf(row[key]))),
  ]);
}

function printTotals(rows: readonly AccountedProcess[]): void {
  const { processes, gpus, processTimeMs, busy } = totalsOf(rows);
  const processTime = processTimeMs === null ? 'unknown' : `${processTimeMs} ms`;
  const busyTime = busy ? `${busy.isLowerBound ? 'at least' : 'about'} ${busy.busyMs} ms` : 'unknown';
  print(`\nProcesses: ${processes}. GPUs: ${gpus}. Process time: ${processTime}. Busy time: ${busyTime}.`);
}
