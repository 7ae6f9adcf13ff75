import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { parseAccountedApps } from '../../accelerators/nvidia-smi/accounted-apps.js';
import { MAX_INPUT_BYTES } from '../../accelerators/nvidia-smi/lines.js';
import { busyTimeByGpu, totalsOf } from '../../accelerators/nvidia-smi/totals.js';
import { describeWith, samples } from '../support/needs.js';

const HEADER = 'pid, gpu_serial, gpu_name, gpu_utilization [%], time [ms]';
const ROW = '101, 0012345, Tesla T4, 50 %, 4294967297 ms';
const CLEAN = `${HEADER}\n${ROW}\n`;
const FIELDS = ['pid', 'gpu_serial', 'gpu_name', 'gpu_util', 'time'];
const PROCESS = {
  pid: 101,
  gpu: '0012345',
  model: 'Tesla T4',
  utilization: 50,
  timeMs: 4294967297,
  memoryUtilization: null,
  maxMemoryMiB: null,
};
const rowsOf = (text) => parseAccountedApps(text).rows;

describe('reading', () => {
  it.each([
    ['as printed', CLEAN],
    ['without units', `${HEADER}\n101, 0012345, Tesla T4, 50, 4294967297`],
    [
      'in another order',
      'time, gpu_util, gpu_name, gpu_serial, pid\n4294967297 ms, 50%, Tesla T4, 0012345, 101',
    ],
    ['with CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['with a byte order mark', Buffer.from(`\uFEFF${CLEAN}`)],
    ['in UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
    ['in big-endian UTF-16 without a mark', Buffer.from(CLEAN, 'utf16le').swap16()],
    ['with blank lines and comments', `# node 1\n\n${HEADER}\n,,,,\n${ROW}  \n\n`],
    ['with a header in capitals', `${HEADER.toUpperCase()}\n${ROW}`],
    ['with semicolons', CLEAN.replaceAll(', ', ';')],
    ['with no-break spaces', CLEAN.replaceAll(' ', '\u00A0')],
    ['with colours', CLEAN.replace('Tesla T4', '\x1b[32m$&\x1b[0m')],
    ['with tabs', CLEAN.replaceAll(', ', '\t')],
    ['with quotes', CLEAN.replace(/[^,\n]+/g, '"$&"')],
    ['with an empty last column', CLEAN.replaceAll('\n', ',\n')],
  ])('reads a file %s', (_, source) => {
    expect(parseAccountedApps(source)).toEqual({ rows: [PROCESS], problems: [] });
  });

  it('takes the columns of a headerless file from fields, but believes a header', () => {
    expect(parseAccountedApps(ROW, { fields: FIELDS }).rows).toEqual([PROCESS]);
    expect(parseAccountedApps(CLEAN, { fields: ['time'] }).rows).toEqual([PROCESS]);
  });

  it('takes an empty file with fields as a query that found nothing', () => {
    expect(parseAccountedApps('', { fields: FIELDS })).toEqual({ rows: [], problems: [] });
  });

  it('follows each new header of joined files', () => {
    const { rows, problems } = parseAccountedApps(
      `${CLEAN}\uFEFF${CLEAN}mem_util, max_memory_usage\n8 %, 843 MiB`,
    );
    expect(rows).toMatchObject([PROCESS, PROCESS, { pid: null, memoryUtilization: 8, maxMemoryMiB: 843 }]);
    expect(problems).toEqual([]);
  });

  it.each(['[N/A]', '[Not Supported]', '[Something new]', 'N/A', ''])('reads %j as unknown', (cell) => {
    expect(rowsOf(`${HEADER}\n101${`, ${cell}`.repeat(4)}\n`)).toEqual([
      { ...PROCESS, gpu: null, model: null, utilization: null, timeMs: null },
    ]);
  });

  it('names a GPU by UUID, else bus id, else serial', () => {
    const text =
      'gpu_serial, gpu_bus_id, gpu_uuid\n01, 0000:83:00.0, GPU-1\n01, 0000:83:00.0, N/A\n01, N/A, N/A';
    expect(rowsOf(text).map((row) => row.gpu)).toEqual(['GPU-1', '0000:83:00.0', '01']);
  });
});

describe('a bad line', () => {
  it.each([
    ['101, 0012345, Tesla T4', 'expected 5 values but found 3'],
    [`${ROW}, 7`, 'expected 5 values but found 6'],
    ['1x, 1, T4, 50 %, 5 ms', 'pid is "1x"'],
    ['1, 1, T4, 101 %, 5 ms', 'over 100'],
    ['1, 1, T4, 50 %, -5 ms', 'time is "-5 ms"'],
    ['1, 1, T4, 50 %, 5 s', 'not a whole number of ms'],
    ['1, 1, T4, 50 %, 43.000', 'time is "43.000"'],
    ['1, 3.24713E+11, T4, 50 %, 5 ms', 'rounded by a spreadsheet'],
    ['\x1b[2Jhello', '"hello"'],
    ['#VALUE!, 1, T4, 50 %, 5 ms', 'pid is "#VALUE!"'],
  ])('%j is reported, and its neighbours are kept', (line, message) => {
    expect(parseAccountedApps(`${CLEAN}\n${line}\n${ROW}\n`)).toEqual({
      rows: [PROCESS, PROCESS],
      problems: [{ line: 4, message: expect.stringContaining(message) }],
    });
  });

  it('may be the command that was pasted above the header', () => {
    const command = `$ nvidia-smi --query-accounted-apps=${FIELDS.join(',')} --format=csv`;
    expect(parseAccountedApps(`${command}\n${CLEAN}`)).toMatchObject({
      rows: [PROCESS],
      problems: [{ line: 1 }],
    });
  });

  it('may be a header with a column that someone added', () => {
    expect(parseAccountedApps(`host, ${HEADER}\nwn1, ${ROW}`)).toEqual({
      rows: [PROCESS],
      problems: [{ line: 1, message: 'ignored unknown columns: "host"' }],
    });
  });

  it('may begin another table, whose rows are not taken for processes', () => {
    const { rows, problems } = parseAccountedApps('pid, time\n1, 5\npid, used_gpu_memory\n2, 500');
    expect(rows).toMatchObject([{ pid: 1 }]);
    expect(problems).toMatchObject([{ line: 3 }, { line: 4 }]);
  });
});

describe('refusing', () => {
  it.each([
    ['is empty', '\n'],
    ['--fields', ROW],
    ['is XML', '<?xml version="1.0" ?>\n<nvidia_smi_log/>'],
    ['is JSON', '{"card0": {}}'],
    ['is not text', gzipSync(CLEAN)],
    ['Driver/library version mismatch', 'Failed to initialize NVML: Driver/library version mismatch\n'],
    ['--query-compute-apps', 'pid, used_gpu_memory [MiB]\n1, 5 MiB'],
    ['--query-gpu', 'timestamp, name, utilization.gpu [%]\n2026/07/03 08:33:53.415, Tesla T4, 5 %'],
    ['gives it in ms', 'pid, time [s]\n1, 5'],
  ])('names the file, the cause (%s) and the command that works', (cause, source) => {
    const parse = () => parseAccountedApps(source, { file: 'gpu.csv' });
    expect(parse).toThrow(cause);
    expect(parse).toThrow(/^gpu\.csv: .*nvidia-smi --query-accounted-apps=/);
    expect(parse).toThrow(expect.objectContaining({ code: 'invalid-input' }));
  });

  it.each([
    [['pid', 'tme'], ROW, /"tme" is not a field.*max_memory_usage, time/],
    [['pid', 'time'], ROW, /no line fits --fields pid,time \(line 1: expected 2/],
    [['gpu_name'], 'No devices were found', /error message of nvidia-smi/],
  ])('does not force the fields %j on %j', (fields, source, message) => {
    expect(() => parseAccountedApps(source, { fields })).toThrow(message);
  });

  it.each([
    ['larger than 32 MiB', () => new Uint8Array(MAX_INPUT_BYTES + 1)],
    ['more than 1000000 lines', () => '\n'.repeat(1_000_001)],
    ['more than 65536 characters', () => ','.repeat(65_537)],
    ['more than 10000 lines cannot be read', () => CLEAN + 'x\n'.repeat(10_001)],
  ])('stops at its limit: %s', (message, source) => {
    expect(() => parseAccountedApps(source())).toThrow(message);
  });
});

describe('totals', () => {
  it('count an entry once, however many queries list it', () => {
    const rows = rowsOf('pid, gpu_uuid, time\n1, A, 0\n1, A, 50\n1, B, 50\n1, A, 50');
    expect(totalsOf(rows)).toMatchObject({ processes: 1, gpus: 2, processTimeMs: 100 });
  });

  it('do not take two unknown GPUs for the same one', () => {
    const rows = rowsOf('pid, gpu_serial, time\n1, [N/A], 50\n1, [N/A], 50');
    expect(totalsOf(rows)).toMatchObject({ processes: 1, gpus: 0, processTimeMs: 100 });
  });

  it('have no time, rather than zero, when no row has one', () => {
    expect(totalsOf(rowsOf('pid, time\n1, [N/A]')).processTimeMs).toBeNull();
  });
});

describe('busy time', () => {
  const busyOf = (lines, wallMs?) =>
    Object.fromEntries(
      busyTimeByGpu(rowsOf(`pid, gpu_uuid, gpu_name, gpu_util, time\n${lines.join('\n')}`), wallMs),
    );

  it('adds the shares of processes on a card that gives each its own', () => {
    expect(
      busyOf(['1, A, Tesla T4, 50, 1000', '2, A, Tesla T4, 25, 2000', '1, B, Tesla T4, 0, 1000']),
    ).toEqual({
      A: { busyMs: 1000, isLowerBound: false },
      B: { busyMs: 0, isLowerBound: false },
    });
  });

  it.each(['Tesla K20m', 'Tesla K80', 'Quadro K6000', 'GeForce GTX 780 Ti', '[N/A]'])(
    "counts only the busiest process on %s, where each may show the whole card's figure",
    (model) => {
      expect(busyOf([`1, A, ${model}, 90, 1000`, `2, A, ${model}, 90, 900`])).toEqual({
        A: { busyMs: 900, isLowerBound: true },
      });
    },
  );

  it('is at most the wall time', () => {
    expect(busyOf(['1, A, T4, 90, 1000', '2, A, T4, 90, 1000'], 1200).A.busyMs).toBe(1200);
  });

  it('is absent, not zero, while nothing has finished or utilisation is unknown', () => {
    expect(busyOf(['1, A, T4, 90, 0', '1, B, T4, [N/A], 1000'])).toEqual({});
  });

  it('is a lower bound until a later query shows the running process as finished', () => {
    const first = ['1, A, T4, 50, 1000', '2, A, T4, 10, 0'];
    expect(busyOf(first).A).toEqual({ busyMs: 500, isLowerBound: true });
    expect(busyOf([...first, first[0], '2, A, T4, 10, 1000']).A).toEqual({
      busyMs: 600,
      isLowerBound: false,
    });
  });
});

describeWith({ samples: true }, 'captures of nvidia-smi', () => {
  const read = (name) => parseAccountedApps(readFileSync(`${samples}/nvidia-smi/${name}`));

  it.each([
    [
      'slides',
      4,
      { processes: 2, gpus: 2, processTimeMs: 174165, busy: { busyMs: 46199, isLowerBound: true } },
    ],
    ['l40s-595', 5, { processes: 5, gpus: 1, processTimeMs: 164078 }],
    ['h200-mig-590', 6, { processes: 6, gpus: 1, processTimeMs: 216465 }],
    ['h100-mig-590', 0, { processes: 0, gpus: 0, processTimeMs: null }],
  ])('reads the accounting of %s', (name, count, totals) => {
    const { rows, problems } = read(`${name}-accounted-apps.csv`);
    expect([rows.length, problems, totalsOf(rows)]).toMatchObject([count, [], totals]);
  });

  it.each([
    ['l40s-595-compute-apps.csv', '--query-compute-apps'],
    ['l40s-595-query-gpu.csv', '--query-gpu'],
    ['l40s-595-query.txt', 'report of nvidia-smi -q'],
    ['h100-mig-590-list.txt', 'nvidia-smi -L'],
    ['v100s-8gpu-460-accounting.xml', 'is XML'],
    ['rocm-smi-mi100-6.0.2.json', 'is JSON'],
  ])('says what %s is instead', (name, cause) => {
    expect(() => read(name)).toThrow(cause);
  });
});
