// htcondor-output/ was recorded from HTCondor 23.9.6. In its transcripts, "stderr: " marks standard error.
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { Catalogue } from '../../accelerators/catalogue.js';
import { HtcondorAdapter } from '../../blah/htcondor/adapter.js';
import { parseJobs } from '../../blah/htcondor/jobs.js';
import { parseSlots } from '../../blah/htcondor/slots.js';
import { lrmsSchema } from '../../blah/options.js';

const recorded = (name) => readFileSync(new URL(`htcondor-output/${name}.txt`, import.meta.url), 'utf8');
const printed = (...ads) => `[\n${ads.map((ad) => JSON.stringify(ad, null, 2)).join('\n,\n')}\n]\n`;
const jobsIn = (output) => [
  ...parseJobs(output, { micResource: 'Phis', gpuName: (node, id) => `${node} ${id[0]}` }),
];
const job = (ad) => jobsIn(printed({ ClusterId: 8, ProcId: 0, ...ad }))[0];

describe('jobs', () => {
  it('reads a recorded queue', () => {
    expect(jobsIn(recorded('condor_q'))).toMatchObject([
      { batchId: '2.0', state: 'running' },
      { batchId: '7.0', state: 'ended', cause: 'wall-time' },
      { batchId: '9.0', state: 'ended', cause: 'exited' },
      { batchId: '10.0', state: 'held', reason: "submitted on hold at user's request" },
      { batchId: '12.0', state: 'running' },
    ]);
  });

  it('reads a recorded history', () => {
    expect(jobsIn(recorded('condor_history'))).toMatchObject([
      { batchId: '2.0', cause: 'cancelled', reason: 'via condor_rm (by user griduser)' },
      { batchId: '6.0', cause: 'signalled', reason: 'signal 9' },
      { batchId: '5.0', cause: 'exited' },
    ]);
  });

  it.each(['', '[\n]\n'])('reads %j as no jobs', (output) => expect(jobsIn(output)).toEqual([]));

  it('refuses output that is cut anywhere, or is something else', () => {
    const whole = recorded('condor_q').trimEnd();
    const cut = Array.from({ length: whole.length - 1 }, (_, i) => whole.slice(0, i + 1));
    for (const output of [
      ...cut,
      ']',
      '<html>',
      `${whole}\nError`,
      '[\n{\n  oops\n}\n]\n',
      printed({ Name: 'x' }),
    ])
      expect(() => jobsIn(output), output).toThrow(/unknown form/);
  });

  const ran = { NumJobStarts: 1, LastVacateTime: 150 };
  const removedFromHold = (code, more) => ({
    JobStatus: 3,
    LastJobStatus: 5,
    LastHoldReasonCode: code,
    ...more,
  });
  it.each([
    [{ JobStatus: 1, NumJobStarts: 0 }, { state: 'queued' }],
    [{ JobStatus: 6 }, { state: 'running' }],
    [{ JobStatus: 7 }, { state: 'running', reason: 'suspended by HTCondor' }],
    [{ JobStatus: 7, CremaSuspended: true }, { state: 'suspended' }],
    [{ JobStatus: 42 }, { state: 'unknown' }],
    [{ JobStatus: 3, RemoteHost: 'slot1@a' }, { state: 'unknown' }],
    [
      { JobStatus: 5, HoldReasonCode: 26, HoldReason: 'over\nquota' },
      { state: 'held', reason: 'over quota' },
    ],
    [{ JobStatus: 5, HoldReasonCode: 13 }, { cause: 'not-started' }],
    [{ JobStatus: 1, ...ran }, { cause: 'preempted' }],
    [{ JobStatus: 1, ...ran, VacateReasonCode: 1008 }, { cause: 'node-failure' }],
    [{ JobStatus: 3, LastJobStatus: 1, NumJobStarts: 1 }, { cause: 'node-failure' }],
    [removedFromHold(1), { cause: 'cancelled' }],
    [removedFromHold(1, ran), { cause: 'preempted' }],
    [removedFromHold(1, { ...ran, LastJobStatus: 2 }), { cause: 'cancelled' }],
    [removedFromHold(34, ran), { cause: 'out-of-memory' }],
    [removedFromHold(34, { ...ran, LastHoldReasonSubCode: 104 }), { cause: 'signalled' }],
    [removedFromHold(26, { ...ran, LastHoldReason: 'policy' }), { cause: 'signalled', reason: 'policy' }],
  ])('reads %j as %j', (ad, expected) => expect(job(ad)).toMatchObject(expected));

  const ended = {
    JobStatus: 4,
    NumJobStarts: 1,
    JobCurrentStartDate: 100,
    LastRemoteHost: 'slot2_13@n_1@host',
  };

  it('gives usage, without the time that the job was suspended', () => {
    const figures = {
      LastRemoteWallClockTime: 60,
      CumulativeSuspensionTime: 10,
      RemoteUserCpu: 30,
      RemoteSysCpu: 2,
    };
    const given = {
      CpusProvisioned: 4,
      AssignedGPUs: 'a1, a2,b1',
      phisprovisioned: 2,
      ResidentSetSize_RAW: 2876,
    };
    expect(job({ ...ended, ...figures, ...given }).usage).toEqual({
      startTime: 100,
      endTime: 160,
      wallSeconds: 50,
      cpuSeconds: 32,
      maxRssKiB: 2876,
      cpus: 4,
      nodes: ['slot2@n_1@host'],
      devices: [
        { type: 'GPU', batchName: 'slot2@n_1@host a', count: 2 },
        { type: 'GPU', batchName: 'slot2@n_1@host b', count: 1 },
        { type: 'MIC', count: 2 },
      ],
    });
  });

  it('keeps the state when figures are missing or odd, and takes wall time from start and end', () => {
    const odd = { RemoteUserCpu: '/Expr(real("NaN"))/', CpusProvisioned: -1, AssignedGPUs: [1] };
    expect(job({ ...ended, ...odd, CompletionDate: 130 })).toMatchObject({
      cause: 'exited',
      usage: { wallSeconds: 30, cpuSeconds: undefined, cpus: 1, devices: [] },
    });
  });
});

describe('slots', () => {
  const slotsIn = (output) => [...parseSlots(output, 'MICs', new Catalogue())];

  it('reads the GPUs of recorded partitionable slots', () => {
    const [a100, k20] = slotsIn(recorded('condor_status'));
    expect([...a100.devices, ...k20.devices]).toMatchObject([
      {
        model: { batchName: 'NVIDIA A100-SXM4-40GB', memoryMiB: 40337, capability: '8.0' },
        total: 4,
        used: 2,
      },
      { model: { name: 'Tesla K20m', memoryMiB: 4743, capability: '3.5' }, total: 2, used: 2 },
    ]);
  });

  it.each([
    [
      { GPUs: 1, TotalSlotGPUs: 3 },
      { total: 3, used: 2 },
    ],
    [
      { AssignedGPUs: 'a,a,a', AvailableGPUs: ['/Expr(GPUs_a)/'] },
      { total: 3, used: 2 },
    ],
  ])('counts GPUs with no names, or shared ones: %j', (ad, counts) => {
    expect(slotsIn(printed({ Name: 'n', SlotType: 'Partitionable', ...ad }))[0].devices).toMatchObject([
      counts,
    ]);
  });

  it.each([
    { State: 'Drained' },
    { State: 'Owner' },
    { Start: false },
    { Draining: true },
    { Offline: true },
  ])('offers nothing of a slot with %j', (ad) =>
    expect(slotsIn(printed({ Name: 'a' }, { Name: 'b', ...ad }))).toMatchObject([
      { available: true },
      { available: false },
    ]),
  );
});

describe('condor_submit', () => {
  const launch = {
    tag: 't',
    folder: '/s/a/j/attempt-1',
    inputFolder: '/s/a/j/in',
    inputs: [],
    resources: { nodes: 1, cpus: 1 },
    job: { command: { program: '/bin/true' }, environment: [], outputs: [] },
  };

  function submitAnswered(transcript, command) {
    const text = recorded(transcript)
      .split('\n\n')
      .find((each) => each.includes(command));
    const completed = {
      exitCode: Number(/\[exit (\d+)/.exec(text)[1]),
      stdout: text.match(/^\d.*/gm)?.join('\n') ?? '',
      stderr: text.match(/(?<=^stderr: ).*/gm)?.join('\n') ?? '',
    };
    const context = { runner: { runAs: async () => completed }, accounts: { call: async () => {} } };
    return new HtcondorAdapter(lrmsSchema.parse({ type: 'htcondor' }), context).submit(launch, 'u');
  }

  it('gives the id', async () =>
    expect(await submitAnswered('condor_submit-errors', 'request_gpus=5')).toBe('13.0'));

  it.each([
    ['condor_submit-errors', "'DeviceName =='", 'unsatisfiable'],
    ['condor_submit-errors', 'accounting_group', 'unsatisfiable'],
    ['condor_submit-errors', '-name nosuch', 'unavailable'],
    ['controller-down', 'condor_submit', 'unavailable'],
  ])('takes the failure in %s of %s as %s', (transcript, command, code) =>
    expect(submitAnswered(transcript, command)).rejects.toMatchObject({ code }),
  );
});
