// Rows in the columns that the adapter asks for. The suites on real Slurm check that it prints them so.
import { describe, expect, it } from 'vitest';
import { Catalogue } from '../../accelerators/catalogue.js';
import { SlurmAdapter } from '../../blah/slurm/adapter.js';
import { countJobs, parseNodes, parsePartitions } from '../../blah/slurm/cluster.js';
import { directivesFor } from '../../blah/slurm/directives.js';
import { parseHistory, parseQueue } from '../../blah/slurm/jobs.js';
import { expandHosts, parseGres } from '../../blah/slurm/values.js';

const rows = (...lines) => lines.map((line) => `${line}|\n`).join('');

describe('squeue', () => {
  const job = (state, reason, status = 0, nodes = 'k20') =>
    [
      ...parseQueue(rows(`8|t|u|${state}|${reason}|${status}|100|160|1:00|4|${nodes}|cpu=4,node=1|90`), '|'),
    ][0];

  it.each([
    [['PENDING', 'SomethingNew'], { state: 'queued', reason: 'SomethingNew' }],
    [['PENDING', 'JobHeldUser'], { state: 'held' }],
    [['RUNNING', 'JobHeldUser'], { state: 'running', reason: undefined }],
    [['STOPPED', 'None'], { state: 'suspended' }],
    [['SUSPENDED', 'None'], { state: 'running', reason: 'suspended by Slurm' }],
    [['COMPLETING', 'None'], { state: 'unknown' }],
    [['SOMETHING_NEW', 'None'], { state: 'unknown' }],
    [
      ['FAILED', 'NonZeroExitCode', 768],
      { cause: 'exited', usage: { wallSeconds: 60, cpus: 4, nodes: ['k20'], devices: undefined } },
    ],
    [['FAILED', 'JobLaunchFailure', 9], { cause: 'signalled' }],
    [['FAILED', 'JobLaunchFailure', 4021], { cause: 'not-started' }],
    [['FAILED', 'BadConstraints', 1, ''], { cause: 'not-started', usage: undefined }],
    [['CANCELLED', 'Resources', 0, ''], { cause: 'cancelled', usage: undefined }],
    [['TIMEOUT', 'TimeLimit'], { cause: 'wall-time' }],
    [['NODE_FAIL', 'NodeDown'], { cause: 'node-failure', usage: { wallSeconds: 60 } }],
  ])('reads %j', (fields, expected) => {
    expect(job(...fields)).toMatchObject(expected);
  });

  it.each(['8|t|u|RUNNING|\n', 'slurm_load_jobs error\n'])(
    'refuses %j rather than read it as no jobs',
    (output) => {
      expect(() => [...parseQueue(output, '|')]).toThrow(/unknown form/);
    },
  );
});

describe('sacct', () => {
  const tres = 'billing=4,cpu=4,gres/gpu:a100=2,gres/gpu=2,mem=2000M,node=1';
  const history = (step, rss) => [
    ...parseHistory(
      rows(
        `3|t|u|CANCELLED by 1001|0:0|100|3700|01:00:00|8|a100|${tres}|10:30.400||90`,
        `3.batch|batch||${step}|0:15|100|3700|01:00:00|8|a100|cpu=4|10:30.400|${rss}|90`,
      ),
      '|',
    ),
  ];

  it("gives the CPU time that was used, the steps' peak memory, and each device once", () => {
    const usage = {
      wallSeconds: 3600,
      cpuSeconds: 630.4,
      maxRssKiB: 4560,
      devices: [{ type: 'GPU', batchName: 'a100', count: 2 }],
    };
    expect(history('CANCELLED', '4560K')).toMatchObject([
      { batchId: '3', tag: 't', account: 'u', cause: 'cancelled', usage },
    ]);
  });

  it('keeps a job whose memory cannot be read, and waits for one whose step is still open', () => {
    expect(history('CANCELLED', '16?')).toMatchObject([
      { usage: { cpuSeconds: 630.4, maxRssKiB: undefined } },
    ]);
    expect(history('RUNNING', '')).toEqual([]);
  });
});

describe('the inventory', () => {
  it('has each node once, with its partitions, its devices and whether it takes jobs', () => {
    const output = rows(
      'a100|batch|mixed|4/4/0/8|2|16000|gpu:a100:4|gpu:a100:2(IDX:0-1),mic:0',
      'a100|gpu|mixed|4/4/0/8|2|16000|gpu:a100:4|gpu:a100:2(IDX:0-1),mic:0',
      'phi|batch|idle*|0/0/8/8|2|16000|mic:2|gpu:0,mic:0',
      'old|batch|draining|1/0/7/8|2|16000|gpu:2(S:0),gpu:2(S:1)|gpu:(null):3(IDX:0,2-3)',
      'cpu|batch|idle~|0/8/0/8|2|16000|(null)|gpu:0,mic:0',
    );
    expect(parseNodes(output, new Catalogue())).toMatchObject([
      {
        name: 'a100',
        queues: ['batch', 'gpu'],
        available: true,
        cpus: 8,
        usedCpus: 4,
        devices: [{ model: { name: 'A100' }, total: 4, used: 2 }],
      },
      { available: false, devices: [{ model: { type: 'MIC' }, total: 2, used: 0 }] },
      { available: false, devices: [{ model: { batchName: undefined }, total: 4, used: 3 }] },
      { available: true, devices: [] },
    ]);
  });

  it('has each partition with its limits and job counts', async () => {
    const partitions = [
      'PartitionName=batch Default=YES DefaultTime=NONE MaxNodes=UNLIMITED MaxTime=2-00:00:00 RootOnly=NO State=UP MaxMemPerNode=UNLIMITED',
      'PartitionName=gpu Default=NO DefaultTime=00:30:00 MaxNodes=2 MaxTime=UNLIMITED RootOnly=NO State=DRAIN MaxMemPerNode=8000',
      'PartitionName=admin Default=NO RootOnly=YES State=UP',
    ];
    expect(
      parsePartitions(
        `${partitions.join('\n')}\n`,
        await countJobs(rows('batch|RUNNING', 'gpu,batch|PENDING', 'gpu|STOPPED')),
      ),
    ).toEqual([
      {
        name: 'batch',
        isDefault: true,
        state: 'production',
        maxWallSeconds: 172_800,
        jobs: { running: 1, waiting: 0, suspended: 0 },
      },
      {
        name: 'gpu',
        isDefault: false,
        state: 'draining',
        defaultWallSeconds: 1800,
        maxNodes: 2,
        maxMemoryMiB: 8000,
        jobs: { running: 0, waiting: 1, suspended: 1 },
      },
    ]);
  });
});

it("reads Slurm's host lists and generic resources in all their forms", () => {
  expect(expandHosts('gpu[08-10,7],login,r[1-2]n[1-2]').join(' ')).toBe(
    'gpu08 gpu09 gpu10 gpu7 login r1n1 r1n2 r2n1 r2n2',
  );
  expect(parseGres('gpu:2080:4,gpu:1g.5gb:7(S:0,1),shard:8,gpu')).toEqual([
    { type: 'GPU', batchName: '2080', count: 4 },
    { type: 'GPU', batchName: '1g.5gb', count: 7 },
    { type: 'GPU', count: 1 },
  ]);
});

describe('directives', () => {
  const of = (resources, folder = '/jobs/1') =>
    directivesFor({ tag: 't', folder, resources: { nodes: 1, cpus: 1, ...resources } });

  it('round time up to whole minutes, and ask for GPUs and MICs together', () => {
    expect(
      [30, 5400, 90_001].map((wallSeconds) => of({ wallSeconds }).find((line) => line.includes('--time'))),
    ).toEqual(['#SBATCH --time=1', '#SBATCH --time=90', '#SBATCH --time=1501']);
    expect(of({ gpu: { count: 2 }, mics: 1 })).toContain('#SBATCH --gres=gpu:2,mic:1');
  });

  it('keep a folder as it is named, or refuse it', () => {
    expect(of({}, '/a b/50%')).toEqual(
      expect.arrayContaining(['#SBATCH --chdir="/a b/50%"', '#SBATCH --output="/a b/50%%/batch.log"']),
    );
    expect(() => of({}, '/a"b')).toThrow(/cannot be given/);
  });
});

it('knows no node for a job that has left the queue, and cannot suspend it', async () => {
  const slurm = new SlurmAdapter({ runner: { output: async () => '' } });
  const job = { batchId: '8', tag: 't', account: 'u' };
  expect(await slurm.locate(job)).toBeUndefined();
  await expect(slurm.suspend(job)).rejects.toMatchObject({ code: 'conflict' });
});
