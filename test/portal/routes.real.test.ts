// The routes that were made for the portal's pages.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ACCOUNT, eventually, gate, shellJob, useCe } from '../support/ce.js';
import { root } from '../support/needs.js';
import { scratch } from '../support/scratch.js';

const hook = join(scratch(), 'hook');
writeFileSync(hook, '#!/bin/sh\necho "export HOOK_RAN_AS=$(id -un)"\n', { mode: 0o755 });
const ce = useCe({ config: { workflows: { compound: true }, lrms: { hook } } });

const get = async (path, user) => (await ce.http('GET', path, { user })).json;
const check = async (jdl, more, user) =>
  (await ce.http('POST', '/jobs/check', { user, json: { jdl, ...more } })).json;
const register = async (jdl, user) =>
  (await ce.http('POST', '/jobs', { user, json: { jdl, autoStart: false } })).json;
const TRUE = 'Executable = "/bin/true";';

describe('the site', () => {
  it('shows a GPU as used while a job has it, and keeps that in its history over a restart', async () => {
    const end = gate();
    const job = await ce.submit(shellJob(end.wait, 'GPUNumber = 1; GPUModel = "Tesla K20m";'));
    const gpus = [{ type: 'GPU', model: 'Tesla K20m', total: 2, used: 1, free: 1, down: 0 }];
    const figures = { accelerators: gpus, jobs: { running: 1, waiting: 0 }, nodes: { total: 1, down: 0 } };
    await eventually(async () =>
      expect(await get('/site')).toMatchObject({
        name: 'TEST',
        ...figures,
        queues: [{ name: 'default', isOpenToYou: true, ...figures }],
      }),
    );
    expect((await get('/site/nodes')).nodes).toMatchObject([
      { isUp: true, cpus: { total: 8, used: 1 }, accelerators: [{ model: 'Tesla K20m', total: 2, used: 1 }] },
    ]);
    expect((await get(`/jobs/${job.id}/details`)).asked).toMatchObject({ gpus: 1, gpuModel: 'Tesla K20m' });

    const used = async () => Math.max(...(await get('/site/history?range=hour&queue=default')).gpusUsed);
    await eventually(async () => expect(await used()).toBeGreaterThan(0), 45_000);
    end.open();
    await ce.finish(job);
    await ce.stop();
    await ce.start();
    expect(await used()).toBeGreaterThan(0);
    expect((await get('/site/history?queue=none')).error.message).toBe(
      'this CE has no queue none; it has default',
    );
  });
});

describe('a search', () => {
  const found = async (query, user) =>
    (await get(`/jobs?${new URLSearchParams(query)}`, user)).jobs.map(({ id }) => id);

  it("finds the caller's jobs, newest first and in pages, and counts them by state", async () => {
    const named = async (name, user) => (await register(`${TRUE} JobName = "${name}";`, user)).id;
    const [a, b, bobs] = [
      await named('Lysozyme run 1'),
      await named('lysozyme run 2'),
      await named('lysozyme', 'bob'),
    ];
    await ce.client().cancel(a);

    expect(await found({ q: ' LYSO  run ' })).toEqual([b, a]);
    expect(await found({ q: 'lyso', state: 'cancelled' })).toEqual([a]);
    expect(await found({ q: `https://${ce.address}/${a}` })).toEqual([a]);
    expect(await found({ q: 'lyso' }, 'bob')).toEqual([bobs]);
    expect(await found({ q: 'lyso alice' }, 'ada')).toEqual([b, a]);
    const { next } = await get('/jobs?q=lyso&limit=2', 'ada');
    expect(await found({ q: 'lyso', cursor: next }, 'ada')).toEqual([a]);

    expect(await get('/jobs/counts?q=lyso')).toMatchObject({
      total: 2,
      states: { REGISTERED: 1, CANCELLED: 1, IDLE: 0 },
    });
    expect((await get('/jobs/counts', 'bob')).total).toBe(1);
  });

  it('can leave out the nodes of workflows', async () => {
    const { id } = await register(
      `JobType = "Parametric"; Parameters = 2; JobName = "scan"; ${TRUE} Arguments = "_PARAM_";`,
    );
    expect(await found({ limit: 1 })).not.toEqual([id]);
    expect(await found({ limit: 1, nodes: false })).toEqual([id]);
    expect((await get('/jobs/counts')).total - (await get('/jobs/counts?nodes=false')).total).toBe(2);
  });
});

it('a log can be read from near its end', async () => {
  const { id } = await ce.run(shellJob('printf 0123456789'));
  const tail = (bytes) => ce.http('GET', `/jobs/${id}/logs?tail=${bytes}`);
  expect(await tail(3)).toMatchObject({ text: '789', headers: { 'crema-offset': '7' } });
  expect(await tail(99)).toMatchObject({ text: '0123456789', headers: { 'crema-offset': '0' } });
});

describe('a check', () => {
  it("gives the queue, the uploads and the script, with the hook run as the user's account, and stores no job", async () => {
    const before = await get('/jobs/counts');
    const jdl = 'Executable = "run.sh"; InputSandbox = {"run.sh", "*.pdb"}; GPUNumber = 1;';
    const verdict = await check(jdl, { script: true });
    expect(verdict).toMatchObject({
      isValid: true,
      diagnostics: [],
      queue: 'default',
      uploads: ['run.sh', '*.pdb'],
    });
    expect(verdict.script).toContain(`export HOOK_RAN_AS=${ACCOUNT}`);
    expect((await check(jdl)).script).toBeNull();
    expect(await get('/jobs/counts')).toEqual(before);
  });

  it("places the parser's errors and warnings, and the site's refusals, by line and column", async () => {
    expect(await check(`${TRUE}\r\n  GPUNumber = "two";`)).toMatchObject({
      isValid: false,
      diagnostics: [
        {
          severity: 'error',
          file: 'job.jdl',
          line: 2,
          column: 15,
          message: expect.stringMatching(/^GPUNumber/),
        },
      ],
    });
    const { diagnostics } = await check(`${TRUE}\nColour = 1;\nGPUNumber = 1; GPUModel = "A100";`, {
      file: 'a:1:1: b',
    });
    expect(diagnostics).toMatchObject([
      { severity: 'warning', line: 2, column: 1 },
      {
        severity: 'error',
        file: 'a:1:1: b',
        line: 3,
        column: 27,
        message: expect.stringContaining('Tesla K20m'),
      },
    ]);
    expect((await check(TRUE, { queue: 'none' })).diagnostics).toMatchObject([
      { severity: 'error', line: null },
    ]);
  });

  it('asks for the files of a workflow, and gives the script of the node that is named', async () => {
    const jdl =
      'Type = "DAG"; Nodes = [ a = [ File = "a.jdl" ]; b = [ Description = [ Executable = "/bin/false" ] ] ]; Dependencies = {{a, b}};';
    expect(await check(jdl)).toMatchObject({
      isValid: false,
      kind: 'dag',
      nodeCount: 2,
      nodeFiles: ['a.jdl'],
    });
    expect(
      (await check(jdl, { nodeFiles: { 'a.jdl': `${TRUE}\nGPUNumber = 9;` } })).diagnostics,
    ).toMatchObject([{ severity: 'error', file: 'a.jdl', line: 2 }]);
    const { script } = await check(jdl, { nodeFiles: { 'a.jdl': TRUE }, node: 'B', script: true });
    expect(script).toContain('/bin/false');
  });

  it('runs no hook for an administrator who has no account', async () => {
    expect(await check(TRUE, { script: true }, 'ada')).toMatchObject({
      isValid: false,
      script: null,
      diagnostics: [{ message: expect.stringContaining('has no account') }],
    });
  });
});

it('the examples come with their inputs, and one runs as it is given', async () => {
  const { examples } = await get('/examples');
  const inFolder = readdirSync(join(root, 'examples'), { recursive: true }).filter((name) =>
    name.endsWith('.jdl'),
  );
  expect(examples.map(({ name }) => name)).toEqual(inFolder.sort());
  expect(examples.find(({ name }) => name === 'gromacs/gromacs.jdl').files).toContainEqual({
    name: 'water.mdp',
    text: readFileSync(join(root, 'examples/gromacs/water.mdp'), 'utf8'),
  });
  const { jdl, summary, files } = examples.find(({ name }) => name === 'dag.jdl');
  expect(summary).toMatch(/^Two nodes throw darts/);
  const job = await ce.run(jdl, { files: Object.fromEntries(files.map(({ name, text }) => [name, text])) });
  expect(job).toMatchObject({ state: 'DONE-OK', exitCode: 0 });
});
