// Workflows under a site's rules, and through its upkeep.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { gridJobsOf } from '../../ce-server/publisher.js';
import { Database } from '../../ce-server/store/database.js';
import { worthDrawing } from '../../cli/tree.js';
import { fileWith } from '../security/mint.js';
import { eventually, gate, sharedFolder, shellJob, TestCe, useCe } from '../support/ce.js';
import { crema } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { dag, nodesOf, outputOf, statesOf, sweep, WORKFLOWS as workflows } from '../support/workflows.js';

async function startCe(config = {}) {
  const ce = await new TestCe().configure({ config: { workflows, ...config } });
  onTestFinished(() => ce.dispose());
  return ce.start();
}

function query(ce, sql) {
  const db = new Sqlite(join(ce.stateDir, 'crema.db'), { readonly: true });
  onTestFinished(() => db.close());
  return () => db.prepare(sql).pluck().get();
}

const runs = (ce, job, name) =>
  eventually(async () => expect((await statesOf(ce, job))[name]).toBe('REALLY-RUNNING'));
const EVERY_SECOND = 'Schedule = "* * * * * *";';

describe('a site', () => {
  it('refuses by name what it has not enabled', async () => {
    const ce = await startCe({ workflows: {} });
    await expect(ce.submit(sweep(2, 'true'))).rejects.toThrow(
      /2:11: JobType "Parametric" is not enabled at this site/,
    );
    await expect(ce.submit(dag({ a: 'true' }))).rejects.toThrow('Type "DAG" is not enabled');
    await expect(ce.submit(shellJob('true', EVERY_SECOND))).rejects.toThrow('Schedule is not enabled');
  });

  it("logs each node's job with its parent", async () => {
    const ce = await startCe();
    const job = await ce.submit(sweep(2, 'true'));
    const nodes = Object.values(await nodesOf(ce, job));
    await eventually(() =>
      expect(
        ce.lines.filter(({ msg }) => msg === 'job accepted').map((line) => [line.job, line.parent]),
      ).toEqual([[job.id, undefined], ...nodes.map(({ id }) => [id, job.id])]),
    );
  });

  it("counts all nodes against a user's jobs, and only those that were started against the GPUs", async () => {
    const ce = await startCe({ limits: { perUser: { jobs: 6, gpus: 1 } } });
    await expect(ce.submit(sweep(6, 'true'))).rejects.toThrow(
      'needs 7 live jobs, with its parent, and this site allows you 6',
    );
    await expect(ce.submit(sweep(2, 'true', 'GPUNumber = 2;'))).rejects.toThrow('allows you 1 at once');
    const end = gate();
    const job = await ce.submit(sweep(3, end.wait, 'GPUNumber = 1;'));
    await runs(ce, job, 'Node_0');
    expect(await ce.client().status(job.id)).toMatchObject({
      state: 'RUNNING',
      reason: expect.stringContaining('fewer GPUs'),
      workflow: { nodes: { active: 1, waiting: 2 } },
    });
    await expect(ce.submit(sweep(2, 'true'))).rejects.toMatchObject({ code: 'limit-reached' });
    await expect(ce.submit(shellJob('true', 'GPUNumber = 1;'))).rejects.toMatchObject({
      code: 'limit-reached',
    });

    const db = Database.openToRead(ce.stateDir);
    onTestFinished(() => db.close());
    const published = [...gridJobsOf(db)].flat();
    expect(published.filter(({ stage }) => stage === 'running')).toMatchObject([
      { queue: 'default', count: 1 },
    ]);
    end.open();
    expect(await ce.finish(job)).toMatchObject({ state: 'DONE-OK', reason: null });
    expect(query(ce, 'SELECT total(jobs + gpus) FROM loads')()).toBe(0);
  });

  it('judges each run of a schedule, and the GPUs of waiting nodes, by its present rules', async () => {
    const [ce, end] = [await startCe(), gate()];
    const job = await ce.submit(
      dag({ a: end.wait, b: ['true', 'GPUNumber = 2;'], c: 'true' }, '{a, {b, c}}'),
    );
    const greedy = await ce.submit(shellJob('true', `${EVERY_SECOND} GPUNumber = 2;`));
    const plain = await ce.submit(shellJob('true', EVERY_SECOND), { user: 'bob' });
    await runs(ce, job, 'a');
    await ce.stop();
    const rules = { limits: { perUser: { gpus: 1 } }, queues: [{ name: 'default', vos: ['testvo'] }] };
    await (await ce.configure({ config: { workflows, ...rules } })).start();
    end.open();
    await ce.reaches(job, 'DONE-FAILED');
    expect(await nodesOf(ce, job)).toMatchObject({
      b: { state: 'ABORTED', reason: expect.stringContaining('allows you 1 at once') },
      c: { state: 'DONE-OK' },
    });
    for (const [{ id }, cause] of [
      [greedy, /was missed: the job would hold 2 GPUs/],
      [plain, /was missed: queue default is only for the VO testvo/],
    ])
      await eventually(async () => expect((await ce.client('ada').status(id)).reason).toMatch(cause));
  });

  it('keeps nodes as long as their parent, and then removes all', async () => {
    const ce = await startCe({ retention: { schedule: '* * * * * *', jobDays: 1e-6, unstartedDays: 3e-5 } });
    const end = gate();
    const job = await ce.submit(
      dag(
        { a: 'echo kept', b: end.wait, c: ['cat out', `InputSandbox = ${outputOf('a')};`] },
        '{a, b}, {b, c}',
      ),
    );
    await runs(ce, job, 'b');
    // Once a later workflow has been swept away unstarted, these nodes have been passed over.
    const { json: later } = await ce.http('POST', '/jobs', {
      json: { jdl: sweep(2, 'true'), autoStart: false },
    });
    await eventually(async () => expect((await ce.http('GET', `/jobs/${later.id}`)).status).toBe(404));
    expect(await statesOf(ce, job)).toEqual({ a: 'DONE-OK', b: 'REALLY-RUNNING', c: 'REGISTERED' });
    end.open();
    const rows = query(
      ce,
      'SELECT count(*) FROM (SELECT seq FROM jobs UNION ALL SELECT parent FROM dependencies)',
    );
    await eventually(() => expect(rows()).toBe(0));
    expect(query(ce, 'SELECT count(*) FROM usage')()).toBe(3);
  });

  it('stops the waiting nodes and the schedule of a banned user, and leaves the node that runs', async () => {
    const banFile = fileWith('');
    const [ce, end] = [await startCe({ users: { banFile } }), gate()];
    const job = await ce.submit(dag({ a: end.wait, b: 'true' }, '{a, b}'));
    const schedule = await ce.submit(shellJob('true', EVERY_SECOND));
    await runs(ce, job, 'a');
    writeFileSync(banFile, `"${ce.pki.users.alice.dn}"`);
    await eventually(async () =>
      expect(await statesOf(ce, job)).toEqual({ a: 'REALLY-RUNNING', b: 'CANCELLED' }),
    );
    expect((await ce.client('ada').wait(schedule.id)).reason).toContain('the site banned its owner');
    end.open();
    await ce.reaches(job, 'DONE-FAILED');
  });

  it('runs no node of a backup again, until it is resubmitted', async () => {
    const ce = await startCe({ sandboxDir: join(sharedFolder(), 'jobs') });
    const [first, second, log, backup] = [
      gate(),
      gate(),
      join(sharedFolder(), 'log'),
      join(scratch(), 'backup'),
    ];
    const nodes = {
      a: `echo a >>${log}; ${first.wait}`,
      b: `echo b >>${log}; ${second.wait}`,
      c: `echo c >>${log}`,
    };
    const job = await ce.submit(dag(nodes, '{a, b}, {b, c}'));
    await runs(ce, job, 'a');
    expect(await crema(['backup', '-c', ce.configFile, backup])).toMatchObject({ code: 0 });
    first.open();
    await runs(ce, job, 'b');
    await ce.stop('SIGKILL');
    rmSync(ce.stateDir, { recursive: true });
    expect(await crema(['restore', '-c', ce.configFile, backup])).toMatchObject({ code: 0 });
    await ce.start();
    second.open();
    await ce.reaches(job, 'DONE-FAILED');
    expect(await statesOf(ce, job)).toEqual({ a: 'DONE-OK', b: 'DONE-OK', c: 'ABORTED' });
    await ce.client().resubmitFailed(job.id);
    expect((await ce.finish(job)).state).toBe('DONE-OK');
    expect(readFileSync(log, 'utf8')).toBe('a\nb\nc\n');
  });

  it('keeps nothing of a sweep that it died while storing', async () => {
    const ce = await startCe();
    const jobs = query(ce, 'SELECT count(*) FROM jobs');
    const answer = ce.http('POST', '/jobs', { json: { jdl: sweep(20_000, 'true') } }).catch(() => 'none');
    await expect.poll(jobs, { interval: 2, timeout: 60_000 }).toBeGreaterThan(1);
    await ce.stop('SIGKILL');
    expect(await answer).toBe('none');
    await ce.start();
    await eventually(() => expect(jobs()).toBe(0));
  });
});

describe('a schedule', () => {
  const ce = useCe({ config: { workflows } });
  const reaches = (job, counts) =>
    eventually(async () => {
      const { nodes, schedule } = (await ce.client().status(job.id)).workflow;
      for (const [name, least] of Object.entries(counts))
        expect({ ...nodes, ...schedule }[name]).toBeGreaterThanOrEqual(least);
    });

  it('repeats a job with its inputs, across kill -9, until it is cancelled', async () => {
    const job = await ce.submit(shellJob('cat in; echo spoilt >in', `${EVERY_SECOND} InputSandbox = "in";`), {
      files: { in: 'x' },
    });
    expect(job.warnings.at(-1)).toMatch(/ends with your credential, at .*crema delegate proxy-/);
    await reaches(job, { succeeded: 1 });
    await ce.stop('SIGKILL');
    await ce.start();
    await reaches(job, { succeeded: 3 });
    const dir = scratch();
    await ce.client().output(job.id, dir);
    expect(readFileSync(join(dir, 'Run_3/out'), 'utf8')).toBe('x');
    await ce.client().purge((await nodesOf(ce, job)).Run_1.id);
    expect(Object.keys(await nodesOf(ce, job))[0]).toBe('Run_2');
    expect(await ce.client().cancel(job.id)).toMatchObject({
      state: 'CANCELLED',
      workflow: { schedule: { nextRunAt: null } },
    });
  });

  it('is drawn by its latest runs', () => {
    const nodes = [1, 0, 0, 0].map((exitCode, run) => ({ run, exitCode, state: 'DONE-OK', attempts: 1 }));
    const drawn = (kind) => worthDrawing(nodes, { kind }, 2).map(({ run }) => run);
    expect([drawn('schedule'), drawn('parametric')]).toEqual([
      [2, 3],
      [0, 1],
    ]);
  });

  it('misses a run while the one before is live, and says so', async () => {
    const job = await ce.submit(shellJob('sleep 600', EVERY_SECOND));
    await reaches(job, { missedRuns: 2 });
    expect(Object.keys(await nodesOf(ce, job))).toEqual(['Run_1']);
    expect((await ce.client().history(job.id)).at(-1).reason).toMatch(
      /was missed: an earlier run had not ended/,
    );
    await ce.client().cancel(job.id);
  });

  it('lasts as long as its delegation, which a renewal changes', async () => {
    await ce.client().delegate({ id: 'nightly' });
    const job = await ce.submit(shellJob('true', EVERY_SECOND), { delegation: 'nightly' });
    await reaches(job, { succeeded: 1 });
    const { expiresAt } = await ce.client().delegate({ id: 'nightly', lifetimeSeconds: 3 });
    const ended = await ce.client().wait(job.id);
    expect(ended.reason).toContain(`its credential expired, at ${expiresAt.slice(0, 19)}`);
    expect(ended.endedAt >= expiresAt).toBe(true);
  });

  it('takes examples/schedule.jdl, but none that would outlast a credential which cannot be renewed', async () => {
    const id = (await ce.cli(['submit', 'examples/schedule.jdl'])).stdout.trim();
    expect((await ce.cli(['status', id])).stdout).toMatch(/Next run +\S+ \d\d:\d\d:00 UTC/);
    await ce.client().cancel(id);
    const month = ((new Date().getUTCMonth() + 11) % 12) + 1;
    await expect(
      ce.submit(shellJob('true', `Schedule = "0 0 1 ${month} *";`), { delegation: false }),
    ).rejects.toThrow('before its first run');
  });
});
