// What a workflow does on any back end.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually, gate, sharedFolder } from '../support/ce.js';
import { dag, nodesOf, outputOf, statesOf, sweep } from '../support/workflows.js';

export function testRunning(ce) {
  it('passes outputs down a DAG, stops only the descendants of a failure, and runs just those again', async () => {
    const [runs, fixed] = [join(sharedFolder(), 'runs'), gate()];
    const isFixed = /\[ -e \S+ \]/.exec(fixed.wait)[0];
    const node = (name, script, inputs) => [
      `echo ${name} >>${runs}; ${script}`,
      `InputSandbox = {${inputs}}; OutputSandbox = {"${name}.txt"};`,
    ];
    const jdl = dag(
      {
        a: node('a', 'cat seed >a.txt; echo spoilt >seed', '"seed"'),
        b: node('b', `${isFixed} || exit 3; cat a.txt seed >b.txt`, `${outputOf('a')}, "seed"`),
        c: node('c', 'tr a-z A-Z <a.txt >c.txt; echo spoilt >a.txt', outputOf('a')),
        d: node('d', 'cat b.txt c.txt >d.txt', `${outputOf('b')}, ${outputOf('c')}`),
        e: node('e', 'touch e.txt', ''),
      },
      '{d, e}',
    );
    const job = await ce.submit(jdl, { files: { seed: 'x\n' } });
    const first = await ce.finish(job);
    expect(first).toMatchObject({ state: 'DONE-FAILED', reason: 'of 5 nodes, 1 failed (b), 2 not run' });
    expect(first.files).toEqual({ 'a/a.txt': 'x\n', 'c/c.txt': 'X\n' });
    const before = await nodesOf(ce, job);
    const skipped = { state: 'ABORTED', attempts: 0, reason: 'not run, because node b did not succeed' };
    expect(before).toMatchObject({
      b: { state: 'DONE-OK', exitCode: 3 },
      d: { ...skipped, after: ['b', 'c'] },
      e: skipped,
    });

    fixed.open();
    expect(await ce.client().resubmitFailed(job.id)).toMatchObject({ id: job.id, endedAt: null });
    expect(await ce.finish(job)).toMatchObject({
      state: 'DONE-OK',
      exitCode: 0,
      files: { 'd/d.txt': 'x\nx\nX\n' },
      workflow: { kind: 'dag', nodes: { total: 5, succeeded: 5, failed: 0, notRun: 0 } },
    });
    expect(readFileSync(runs, 'utf8').trim().split('\n').sort().join('')).toBe('abbcde');
    const after = await nodesOf(ce, job);
    await Promise.all([before.b, ...Object.values(after)].map((each) => ce.record(each, 60_000)));
    expect([ce.usageOf(job), ce.usageOf(before.d)]).toEqual([[], []]);
  });

  it('tries a node again after a non-zero exit, as often as it asks', async () => {
    const jdl = dag(
      { third: '[ $CREMA_ATTEMPT = 3 ]', never: ['exit 1', 'RetryCount = 1;'], then: 'true' },
      '{third, then}',
      'DefaultNodeRetryCount = 2;',
    );
    const job = await ce.run(jdl);
    expect(await nodesOf(ce, job)).toMatchObject({
      third: { exitCode: 0, attempts: 3 },
      never: { exitCode: 1, attempts: 2 },
      then: { exitCode: 0, attempts: 1 },
    });
  });

  it('survives kill -9, runs each node once, and keeps to Max_Running_Nodes', async () => {
    const [log, end] = [join(sharedFolder(), 'log'), gate()];
    const script = `echo +_PARAM_ >>${log}; ${end.wait}; cat shared; echo -_PARAM_ >>${log}`;
    const jdl = sweep(5, script, 'Max_Running_Nodes = 2; InputSandbox = "shared";');
    const job = await ce.submit(jdl, { files: { shared: 'once' } });
    await eventually(async () =>
      expect(Object.values(await statesOf(ce, job))).toEqual([
        ...Array(2).fill('REALLY-RUNNING'),
        ...Array(3).fill('REGISTERED'),
      ]),
    );
    await ce.stop('SIGKILL');
    end.open();
    await ce.start();
    expect(await ce.finish(job)).toMatchObject({ state: 'DONE-OK', files: { 'Node_4/out': 'once' } });

    const lines = readFileSync(log, 'utf8').trim().split('\n');
    expect(lines.filter((line) => line.startsWith('+')).sort()).toEqual(['+0', '+1', '+2', '+3', '+4']);
    let running = 0;
    expect(Math.max(...lines.map((line) => (running += line.startsWith('+') ? 1 : -1)))).toBe(2);

    const folders = [job, ...Object.values(await nodesOf(ce, job))].map((each) => ce.folderOf(each));
    await eventually(() => {
      const copies = folders.flatMap((folder) =>
        readdirSync(folder, { recursive: true }).flatMap((path) =>
          path.endsWith('/shared') ? statSync(join(folder, path)).ino : [],
        ),
      );
      expect([copies.length, new Set(copies).size]).toEqual([6, 1]);
    });
  });

  it('cancels the nodes that run and those that wait', async () => {
    const job = await ce.submit(
      dag({ done: 'true', runs: 'sleep 600', waits: 'true' }, '{done, runs}, {runs, waits}'),
    );
    await eventually(async () => expect((await statesOf(ce, job)).runs).toBe('REALLY-RUNNING'));
    await ce.client().cancel(job.id);
    await ce.reaches(job, 'CANCELLED');
    expect(await statesOf(ce, job)).toEqual({ done: 'DONE-OK', runs: 'CANCELLED', waits: 'CANCELLED' });
  });
}
