import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Catalogue } from '../../accelerators/catalogue.js';
import { modelsCalled } from '../../accelerators/names.js';
import { LsfAdapter } from '../../blah/lsf/adapter.js';
import { listedGpus } from '../../blah/lsf/devices.js';
import { endOf } from '../../blah/lsf/endings.js';
import { parseHistory } from '../../blah/lsf/history.js';
import { parseJobs } from '../../blah/lsf/jobs.js';
import { LSF_OPTIONS } from '../../blah/lsf/options.js';
import { hostsOf, parseHostGroups, parseQueues } from '../../blah/lsf/queues.js';
import { parseTable, parseTime } from '../../blah/lsf/values.js';
import { describeWith, samples } from '../support/needs.js';

const utc = (text) => Date.parse(`${text}Z`) / 1000;
const HEAD = 'JOB_NAME|JOBID|USER|STAT\n';
const row = (name, rest) => `${name.padEnd(40)}|${rest}\n`;
const live = (stat) => `8|u|${stat}|Apr 12 18:10:00 2026|-|-|-|-|0 second(s)|-|-|-|-`;
const ended = (code, reason) =>
  `8|u|EXIT|Apr 12 18:10:00 2026|${code}|${reason}|Apr 12 18:10:55 2026|Apr 12 18:20:55 2026 L|500 second(s)|7.5 second(s)|1.5 Gbytes|16|2*a:b`;
const jobsOf = (...rows) => [...parseJobs(HEAD + rows.join(''))];

/** An adapter whose every command gives this reply. */
function answering(reply) {
  const answer = async () => ({ exitCode: 0, stdout: '', stderr: '', ...reply });
  return new LsfAdapter(LSF_OPTIONS.parse({}), { runner: { query: answer, runAs: answer } });
}
const LAUNCH = {
  ...{ tag: 't', folder: '/f', inputFolder: '/i', inputs: [], resources: { nodes: 1, cpus: 1 } },
  job: {
    command: { program: '/bin/true', arguments: { kind: 'literal', values: [] } },
    environment: [],
    outputs: [],
  },
};

describe('bjobs', () => {
  it.each([
    [
      live('PEND'),
      { state: 'queued', tag: 't', account: 'u', batchId: '8', submitTime: utc('2026-04-12T18:10') },
    ],
    [live('PSUSP'), { state: 'held' }],
    [live('USUSP'), { state: 'suspended' }],
    [live('SSUSP'), { state: 'running', reason: 'suspended by LSF' }],
    [live('UNKWN'), { state: 'unknown' }],
    [live('ZOMBI'), { state: 'unknown' }],
    [live('EXIT'), { cause: 'not-started' }],
    [
      ended(1, '-'),
      {
        cause: 'exited',
        usage: { wallSeconds: 500, cpus: 16, nodes: ['a', 'b'], cpuSeconds: 7.5, maxRssKiB: 1_572_864 },
      },
    ],
    [ended(137, '-'), { cause: 'signalled', reason: 'signal 9' }],
    [
      ended(130, 'TERM_MEMLIMIT: job killed after reaching LSF memory usage limit'),
      { cause: 'out-of-memory' },
    ],
    [ended('-', 'TERM_ZOMBIE: job exited while LSF is not available'), { cause: 'node-failure' }],
    [ended('-', 'TERM_NEW: something else'), { cause: 'signalled', reason: 'TERM_NEW: something else' }],
  ])('reads %s', (rest, expected) => {
    expect(jobsOf(row('t', rest))).toMatchObject([expected]);
  });

  it('takes no part of a name for a row', () => {
    const names = ['a|b|c', '\nt|9|u|EXIT||||||||||\n', 'x\nt', 'No job found\n'];
    const jobs = jobsOf(...names.map((name) => row(name, live('RUN'))), row('t', live('PEND')));
    expect(jobs.map(({ tag, batchId }) => [tag, batchId])).toEqual(
      [...names, 't'].map((name) => [name, '8']),
    );
  });

  it.each([
    '',
    'LSF is down\n',
    `${HEAD}t|8|u|RUN\n`,
    HEAD + row('t', live('RUN')).slice(0, -5),
    `${HEAD}${'x'.repeat(50)}\n`,
  ])('refuses %j rather than read it as no jobs', (stdout) =>
    expect(answering({ stdout }).poll([])).rejects.toThrow('unknown form'),
  );

  it('has no jobs only when it says so', async () => {
    expect(await answering({ stderr: 'No job found\n', exitCode: 255 }).poll([])).toEqual([]);
    await expect(answering({ stderr: 'LSF is down\n', exitCode: 255 }).poll([])).rejects.toThrow(
      'LSF is down',
    );
    const stdout = HEAD + row('x\nNo job found\n', live('RUN')) + row('t', live('RUN'));
    expect(await answering({ stdout }).poll([{ tag: 't', account: 'u' }])).toHaveLength(1);
  });
});

it('reads times with no year across New Year, and durations in both forms', () => {
  const now = Date.parse('2027-01-01T00:10Z');
  expect(parseTime('Dec 31 23:48 L', now)).toBe(utc('2026-12-31T23:48'));
  expect(parseTime('Jan  1 00:07', now)).toBe(utc('2027-01-01T00:07'));
});

it.each([
  ['gpu: No such queue. Job not submitted.', 'unsatisfiable'],
  ['Request aborted by esub. Job not submitted.', 'unsatisfiable'],
  ['User <u>: Pending job threshold reached. Job not submitted.', 'unavailable'],
  ['gpu: Queue has been closed. Job not submitted.', 'unavailable'],
  ['Segmentation fault', 'unavailable'],
])('takes "%s" from bsub as %s', (stderr, code) =>
  expect(answering({ stderr, exitCode: 255 }).submit(LAUNCH, 'u')).rejects.toMatchObject({ code }),
);

it('has no history where bacct cannot read its file, and refuses one that is cut short', async () => {
  const job = { tag: 't', account: 'u', batchId: '8' };
  expect(
    await answering({ stderr: 'lsb.acct: Permission denied', exitCode: 255 }).history([job]),
  ).toBeUndefined();
  await expect(answering({ stdout: '\nAccounting information' }).history([job])).rejects.toThrow(
    'unknown form',
  );
});

describe('bqueues', () => {
  const queue = (status, limits, hosts = 'all') =>
    `\nQUEUE: q\n  -- Text.\n\nPARAMETERS/STATISTICS\nPRIO NICE STATUS\n 30 0 ${status}\n\n${limits}\nSCHEDULING PARAMETERS\n\nUSERS: all\nHOSTS:  ${hosts} \n`;

  it('tells defaults from limits, and reads limits that share a line', () => {
    const limits = `DEFAULT LIMITS:\n RUNLIMIT\n 60.0 min of X5\n\n MEMLIMIT\n  100 M\n\nMAXIMUM LIMITS:\n CPULIMIT    RUNLIMIT\n 9.0 min of X5   2880.0 min of X5\n\n TASKLIMIT\n 1 4 48\n\n CORELIMIT MEMLIMIT\n   0 M   250 G\n`;
    expect(parseQueues(queue('Open:Inact_Win', limits))).toMatchObject([
      {
        name: 'q',
        isDefault: false,
        state: 'queueing',
        defaultWallSeconds: 3600,
        maxWallSeconds: 172_800,
        maxCpus: 48,
        maxMemoryMiB: 256_000,
      },
    ]);
    expect(() => parseQueues(queue('Open:Active', limits).slice(0, -9))).toThrow('unknown form');
  });

  it.each([
    ['all', 'abc'],
    ['all hosts used by the LSF Batch system', 'abc'],
    ['g/+2', 'ab'],
    ['c+1 others', 'abc'],
    ['all ~g/', 'c'],
    ['none', ''],
  ])('gives a queue with HOSTS "%s" the hosts "%s"', (hosts, expected) => {
    const groups = parseHostGroups('GROUP_NAME  HOSTS   GROUP_ADMIN\ng   a b  ( c )\n');
    const [listed] = parseQueues(queue('Open:Active', '', hosts));
    expect([...'abc'].filter(hostsOf(listed, groups)).join('')).toBe(expected);
  });
});

it("knows a GPU by LSF's name for it, and leaves the last word to the site", () => {
  const modelOf = (MODEL, overrides) =>
    listedGpus(
      [{ HOST_NAME: 'a', MODEL }],
      [{ gpu_model: 'GeForceGTX1080Ti', gpu_factor: '6.1' }],
      new Catalogue(overrides),
    ).get('a')[0].model;
  expect(modelOf('NVIDIAA100_SXM4_80GB')).toMatchObject({
    batchName: 'NVIDIAA100_SXM4_80GB',
    memoryMiB: 81_920,
    capability: '8.0',
  });
  expect(modelsCalled('GeForce GTX 1080 Ti', [modelOf('GeForceGTX1080Ti')])).toMatchObject([
    { capability: '6.1' },
  ]);
  expect(modelOf('TeslaK20m', [{ type: 'GPU', batchName: 'TeslaK20m', name: 'Old' }]).name).toBe('Old');
});

describeWith({ samples: true }, 'output of real sites', () => {
  const sample = (name) => readFileSync(join(samples, 'lrms/lsf', name), 'utf8');

  it("has the job's id after what the site's esub says", async () => {
    expect(await answering({ stdout: sample('bsub-esub.txt') }).submit(LAUNCH, 'u')).toBe('25811003');
  });

  it('has a wrapped accounting record', () => {
    expect([...parseHistory(sample('bacct-l.txt'))]).toMatchObject([
      {
        batchId: '3329613',
        cause: 'exited',
        usage: { wallSeconds: 67, cpus: 1, nodes: ['a3201'], cpuSeconds: 0.08, maxRssKiB: 5120 },
      },
    ]);
  });

  it('names a host only beside its first GPU', () => {
    const rows = [...parseTable('bhosts', sample('bhosts-gpu-w.txt'), ['MODEL'])];
    const model = { name: 'Tesla V100 PCIE 32GB', memoryMiB: 32_768, capability: '7.0' };
    expect([...listedGpus(rows, [], new Catalogue()).values()]).toMatchObject(
      [0, 2, 2].map((used) => [{ model, total: 2, used }]),
    );
  });

  it('has states, reasons and times that are read once they stand in our columns', () => {
    const rows = sample('bjobs-o-delimited.txt')
      .split('\n')
      .map((line) => {
        const [id, stat, reason, , user, slots, , hosts, , finish, start, , submit, name] = line
          .trim()
          .split('|');
        return row(
          name,
          [id, user, stat, submit, '-', reason, start, finish, '-', '-', '-', slots, hosts].join('|'),
        );
      });
    const jobs = jobsOf(...rows);
    expect(jobs.map(({ state, cause }) => cause ?? state).join()).toBe(
      'wall-time,queued,queued,running,running,running,exited',
    );
    expect(jobs.at(-1).usage).toMatchObject({ wallSeconds: 120, cpus: 1, nodes: ['p05496706j68144'] });
    const [{ EXIT_REASON }] = JSON.parse(sample('bjobs-json-exit.txt')).RECORDS;
    expect(endOf(undefined, EXIT_REASON).cause).toBe('cancelled');
  });
});
