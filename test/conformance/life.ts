// A job's ordinary life: its states, its files, control, and restarts of the CE.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { ACCOUNT, eventually, gate, sharedFolder, shellJob } from '../support/ce.js';

export const BOTH_K20 = 'GPUNumber = 2; GPUModel = "Tesla K20m";';
const COUNTING = 'while :; do echo tick; sleep 0.05; done';

export function awkwardBytes(ce) {
  it('passes awkward bytes in arguments, environment and file names unchanged', async () => {
    const name = `-it's "a" $(file) é;#.txt`;
    const value = `it's "quoted" \\ %j\n#PBS -q nowhere\n#SBATCH --partition=nowhere\n#$ -q nowhere\n#BSUB -q nowhere\nqueue 2`;
    const jdl = `Executable = "my run.sh"; Arguments = ${JSON.stringify(`a 'b c' "it's" '"q"' '' "$X"`)};
      Environment = {${JSON.stringify(`X=${value}`)}}; InputSandbox = {"my run.sh", ${JSON.stringify(name)}};
      StdInput = ${JSON.stringify(name)}; StdOutput = "100% 'out'"; OutputSandbox = {"100% 'out'"};`;
    const job = await ce.run(jdl, {
      files: { 'my run.sh': '#!/bin/sh\nprintf "<%s>" "$@"; cat', [name]: 'content' },
    });
    expect(job.files).toEqual({ "100% 'out'": `<a><b c><it's><"q"><><${value}>content` });
  });
}

export function life(ce, lab) {
  it('runs a job as the mapped account, through every state in order, with its proxy and ids', async () => {
    const job = await ce.run(
      shellJob(
        'id -un; echo $CREAM_JOBID $CE_ID; grep -c BEGIN.CERT $X509_USER_PROXY; stat -c %a $X509_USER_PROXY ../..',
      ),
    );
    const ceId = `${ce.address}/cream-${lab.lrms.type}-${job.queue}`;
    expect(job.files.out).toMatch(new RegExp(`^${ACCOUNT}\n${job.url} ${ceId}\n3\n600\n700\n$`));
    expect(await ce.states(job)).toEqual([
      'REGISTERED',
      'PENDING',
      'IDLE',
      'RUNNING',
      'REALLY-RUNNING',
      'DONE-OK',
    ]);
    await eventually(() => {
      const left = readdirSync(join(ce.folderOf(job), 'attempt-1'));
      const gone = ['proxy.pem', 'callback', ...(lab.lrms.sharedFileSystem === false ? [] : ['work'])];
      expect(left.filter((name) => gone.includes(name))).toEqual([]);
    });
  });

  it('shows a job only the GPUs that it was given, and records them', async () => {
    const show = 'echo "[${CUDA_VISIBLE_DEVICES-unset}]"';
    const [two, none] = await Promise.all([
      ce.run(shellJob(`${show}; sleep 1`, BOTH_K20)),
      ce.run(shellJob(show)),
    ]);
    expect(two.files.out.slice(1, -2)).toMatch(lab.k20Devices);
    // HTCondor names a device that does not exist.
    expect(none.files.out).toMatch(/^\[(10000)?\]\n$/);
    const record = await ce.record(two);
    expect(record.wallSeconds).toBeGreaterThanOrEqual(1);
    expect(record.accelerators).toEqual([
      { type: 'GPU', model: 'Tesla K20m', count: 2, allocatedSeconds: 2 * record.wallSeconds },
    ]);
    expect(record).toMatchObject({
      vo: 'testvo',
      account: ACCOUNT,
      estimated: false,
      sources: { wall: 'batch' },
    });
    expect((await ce.record(none)).accelerators).toEqual([]);
  });

  awkwardBytes(ce);

  it('queues a job for GPUs; it can be held, released and cancelled there, and leaves no record', async () => {
    const { wait, open } = gate();
    const first = await ce.submit(shellJob(wait, BOTH_K20));
    await ce.reaches(first, 'REALLY-RUNNING');
    const [held, cancelled] = await Promise.all([1, 2].map(() => ce.submit(shellJob('echo ran', BOTH_K20))));
    expect((await ce.client().suspend(held.id)).state).toBe('HELD');
    expect((await ce.client().cancel(cancelled.id)).state).toBe('CANCELLED');
    open();
    await ce.record(first);
    await sleep(500);
    expect((await ce.client().status(held.id)).state).toBe('HELD');

    await ce.client().resume(held.id);
    expect((await ce.finish(held)).files.out).toBe('ran\n');
    expect(await ce.states(held)).toEqual([
      'REGISTERED',
      'PENDING',
      'IDLE',
      'HELD',
      'IDLE',
      'RUNNING',
      'REALLY-RUNNING',
      'DONE-OK',
    ]);
    await ce.record(held);
    expect(ce.usageOf(cancelled)).toEqual([]);
    await eventually(() =>
      expect(existsSync(join(ce.folderOf(cancelled), 'attempt-1/proxy.pem'))).toBe(false),
    );
  });

  it('stops and continues a running job; cancelling it ends its processes and keeps its output', async () => {
    const job = await ce.submit(shellJob(`timeout 100 sh -c '${COUNTING}'`));
    const size = async () => (await ce.stdout(job)).length;
    await eventually(async () => expect(await size()).toBeGreaterThan(0));
    const standsStill = async () => {
      const before = await size();
      await sleep(400);
      expect(await size()).toBe(before);
      return before;
    };

    expect((await ce.client().suspend(job.id)).state).toBe('HELD');
    const stoppedAt = await eventually(standsStill, 5000);
    await sleep(700);
    expect((await ce.client().status(job.id)).state).toBe('HELD');
    expect((await ce.client().resume(job.id)).state).toBe('REALLY-RUNNING');
    await eventually(async () => expect(await size()).toBeGreaterThan(stoppedAt));

    expect((await ce.client().cancel(job.id)).state).toBe('CANCELLED');
    expect((await ce.finish(job)).files.out).toMatch(/^tick\n/);
    await ce.record(job);
    await standsStill();
  });

  it('loses no job to kill -9 of the server in any state, and runs and records each exactly once', async () => {
    const runs = sharedFolder();
    const [early, late] = [gate(), gate()];
    const counted = (name, script, more) => shellJob(`umask 0; echo x >>${runs}/${name}; ${script}`, more);
    const jobs = {
      endsMeanwhile: await ce.submit(counted('endsMeanwhile', `${early.wait}; : >${runs}/ended; exit 7`)),
      running: await ce.submit(counted('running', late.wait, BOTH_K20)),
    };
    await Promise.all(Object.values(jobs).map((job) => ce.reaches(job, 'REALLY-RUNNING')));
    jobs.queued = await ce.submit(counted('queued', 'true', BOTH_K20));
    await ce.reaches(jobs.queued, 'IDLE');
    jobs.held = await ce.submit(counted('held', 'true', BOTH_K20));
    await ce.client().suspend(jobs.held.id);
    const stopped = gate();
    jobs.suspended = await ce.submit(counted('suspended', stopped.wait));
    await ce.reaches(jobs.suspended, 'REALLY-RUNNING');
    await ce.client().suspend(jobs.suspended.id);
    jobs.registered = (
      await ce.http('POST', '/jobs', { json: { jdl: counted('registered', 'true'), autoStart: false } })
    ).json;
    // A client waits only for a CE that it has reached.
    const heard = [];
    const waiting = ce.client().wait(jobs.running.id, { onEvent: (event) => heard.push(event) });
    await eventually(() => expect(heard).not.toEqual([]));
    const burst = Array.from({ length: 10 }, (_, i) => ({ jdl: counted(`burst${i}`, 'true') }));
    (await ce.http('POST', '/jobs/bulk', { json: { jobs: burst } })).json.jobs.forEach(
      (job, i) => (jobs[`burst${i}`] = job),
    );

    await sleep(50);
    await ce.stop('SIGKILL');
    early.open();
    // With no shared folder to leave its result in, a wrapper waits for the CE.
    const ended =
      lab.lrms.sharedFileSystem === false
        ? join(runs, 'ended')
        : join(ce.folderOf(jobs.endsMeanwhile), 'attempt-1/result');
    await eventually(() => expect(existsSync(ended)).toBe(true));
    await ce.start();

    expect(await ce.finish(jobs.endsMeanwhile)).toMatchObject({ state: 'DONE-OK', exitCode: 7 });
    expect((await ce.client().status(jobs.queued.id)).state).toBe('IDLE');
    for (const { id } of [jobs.held, jobs.suspended]) {
      expect((await ce.client().status(id)).state).toBe('HELD');
      await ce.client().resume(id);
    }
    stopped.open();
    await ce.http('POST', `/jobs/${jobs.registered.id}/start`);
    late.open();
    expect((await waiting).state).toBe('DONE-OK');
    for (const [name, job] of Object.entries(jobs)) {
      expect([name, (await ce.client().wait(job.id)).state]).toEqual([name, 'DONE-OK']);
      await ce.record(job);
      expect(readFileSync(join(runs, name), 'utf8')).toBe('x\n');
    }
  });
}
