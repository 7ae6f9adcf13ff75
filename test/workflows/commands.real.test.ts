import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { soap } from '../cream/soap.js';
import { eventually, gate, shellJob, useCe } from '../support/ce.js';
import { crema } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { dag, nodesOf, outputOf, statesOf, sweep, WORKFLOWS } from '../support/workflows.js';

const ce = useCe({ config: { workflows: WORKFLOWS } });
const post = (jdl, more, headers) => ce.http('POST', '/jobs', { json: { jdl, ...more }, headers });
const refusal = (text) => ({ code: 1, stderr: expect.stringContaining(text) });

function folderWith(files) {
  const folder = scratch();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

describe('the examples', () => {
  async function run(name) {
    const [id, dir] = [(await ce.cli(['submit', `examples/${name}.jdl`])).stdout.trim(), scratch()];
    expect(await ce.cli(['wait', id])).toMatchObject({ code: 0 });
    expect(await ce.cli(['output', id, '--dir', dir])).toMatchObject({ code: 0, stderr: '' });
    return { id, dir, read: (path) => readFileSync(join(dir, path), 'utf8') };
  }

  it('sweep.jdl and collection.jdl leave a folder for each node', async () => {
    const [swept, collected] = await Promise.all([run('sweep'), run('collection')]);
    expect(readdirSync(swept.dir)).toEqual(['Node_1', 'Node_2', 'Node_3', 'Node_4']);
    expect(swept.read('Node_4/darts-4.txt')).toMatch(/^7[789]\d{3} 100000\n$/);
    expect(readdirSync(collected.dir)).toEqual(['darts', 'gpu', 'host']);
    expect(collected.read('host/out.txt')).toMatch(/^Linux/);
  });

  it('dag.jdl finds pi, is drawn as a tree, and is purged whole', async () => {
    const { id, read } = await run('dag');
    expect(Number(read('estimate/pi.txt'))).toBeCloseTo(Math.PI, 1);
    expect(
      (await ce.cli(['status', id])).stdout
        .replace(/CREAM\d+/g, 'ID')
        .split('\n')
        .slice(-5, -1),
    ).toEqual([
      expect.stringMatching(/^ {2}Nodes +3: 3 succeeded$/),
      '  ├─ left         ID  DONE-OK, exit code 0',
      '  └─ right        ID  DONE-OK, exit code 0',
      '     └─ estimate  ID  DONE-OK, exit code 0 (after left, right)',
    ]);
    const [job] = JSON.parse((await ce.cli(['status', id, '--json'])).stdout);
    const listed = (await ce.cli(['list'])).stdout;
    expect(listed).toMatch(new RegExp(`${job.id} .* \\(dag\\)\n`));
    expect(listed).toContain(` estimate (node of ${job.id})\n`);
    const folders = [job, ...job.nodes].map((each) => ce.folderOf(each));
    expect(await ce.cli(['purge', job.nodes[0].id])).toMatchObject(refusal(`is a node of ${job.id}`));
    expect(await ce.cli(['resubmit', '--failed', id])).toMatchObject(refusal('has no node that failed'));
    expect(await ce.cli(['purge', id])).toMatchObject({ code: 0 });
    await eventually(() => expect(folders.filter((folder) => existsSync(folder))).toEqual([]));
    expect(await ce.cli(['status', job.nodes[0].id])).toMatchObject(refusal('you have no job'));
  });

  it('find a queue through LDAP if their nodes are alike', async () => {
    const discover = (name) => ce.cli(['discover', '--ldap', ce.ldapUrl, `examples/${name}.jdl`]);
    expect((await discover('sweep')).stdout).toContain('cream-local-default');
    expect(await discover('dag')).toMatchObject(refusal('is a collection or DAG'));
  });

  it('are checked and previewed with no CE', async () => {
    const { nodes } = JSON.parse((await crema(['jdl', 'check', 'examples/dag.jdl', '--json'])).stdout);
    expect(nodes[2]).toMatchObject({
      name: 'estimate',
      after: ['left', 'right'],
      executable: '/usr/bin/awk',
    });
    expect((await crema(['jdl', 'check', 'examples/schedule.jdl'])).stdout).toMatch(
      /schedule +\* \* \* \* \*/,
    );
    const script = (...more) =>
      crema(['jdl', 'script', 'examples/collection.jdl', '--lrms', 'slurm', ...more]);
    expect((await script('--node', 'gpu')).stdout).toContain('--gres=gpu');
    expect((await script()).stderr).toContain('node host, the first of 3');
    expect(await script('--node', 'none')).toMatchObject(refusal('has no node none'));
  });
});

describe('the inputs of a workflow', () => {
  it('are uploaded once each, and keep apart where they share a name', async () => {
    const folder = folderWith({
      'a/in': 'A',
      'b/in': 'B',
      'a/1.pdb': '1',
      'a/2.pdb': '2',
      'b/3.pdb': '3',
      'run/big': 'big',
    });
    const sent = [];
    const job = await ce
      .client()
      .submit(
        sweep('{a, b}', 'cat in *.pdb big', 'InputSandbox = {"../_PARAM_/in", "../_PARAM_/*.pdb", "big"};'),
        {
          folders: [join(folder, 'run')],
          onProgress: ({ name }) => sent.push(name),
        },
      );
    expect([sent.length, new Set(sent).size]).toEqual([6, 6]);
    expect((await ce.finish(job)).files).toMatchObject({ 'Node_a/out': 'A12big', 'Node_b/out': 'B3big' });
  });

  it('go to the parent, which alone is started', async () => {
    const { json: job } = await post(sweep(2, 'cat in', 'InputSandbox = "_PARAM_/in";'));
    expect(job).toMatchObject({ state: 'REGISTERED', uploads: ['0/in', '1/in'] });
    const node = (await nodesOf(ce, job)).Node_0;
    const put = async ({ id }, name) =>
      (await ce.http('PUT', `/jobs/${id}/input/${encodeURIComponent(name)}`, { body: name })).status;
    const start = async ({ id }) => (await ce.http('POST', `/jobs/${id}/start`)).status;
    expect([await put(node, 'in'), await put(job, '2/in'), await put(job, '0/in')]).toEqual([409, 400, 200]);
    expect([await start(node), await start(job), await put(job, '1/in'), await start(job)]).toEqual([
      409, 409, 200, 200,
    ]);
    expect((await ce.finish(job)).files).toMatchObject({ 'Node_0/out': '0/in', 'Node_1/out': '1/in' });
  });

  it('abort the node that waits for an output which was never written', async () => {
    const job = await ce.run(
      dag({ a: ['true', 'OutputSandbox = "o";'], b: ['true', `InputSandbox = ${outputOf('a')};`] }),
    );
    expect((await nodesOf(ce, job)).b).toMatchObject({
      state: 'ABORTED',
      reason: 'node a left no output "o", which this node needs',
    });
  });
});

describe('a compound job', () => {
  const count = async () => (await ce.http('GET', '/jobs?limit=1000')).json.jobs.length;

  it('is refused whole for one node that the site cannot run, or a file that is missing', async () => {
    const before = await count();
    expect((await post(sweep('{1, 9}', 'true', 'GPUNumber = _PARAM_;'))).json.error.message).toMatch(
      /^job.jdl:2:\d+: .*\(in node Node_9\)$/,
    );
    await expect(
      ce.submit(sweep(2, 'true', 'InputSandbox = "_PARAM_";'), { files: { 0: '' } }),
    ).rejects.toThrow(/there is no .*\(in node Node_1\)/);
    await expect(ce.submit('Type = "Collection"; Nodes = {[File = "absent.jdl"]}')).rejects.toThrow(
      'File "absent.jdl": there is no',
    );
    expect(await count()).toBe(before);
  });

  it('warns of a proxy that would last for any one node, but not for all in turn', async () => {
    await ce.client().delegate({ id: 'short', lifetimeSeconds: 8 * 3600 });
    const node = ['true', 'MaxWallTime = 3 * 3600;'];
    const warnings = async (...rest) => {
      const job = await ce.run(dag({ a: node, b: node, c: node }, ...rest), { delegation: 'short' });
      return job.warnings;
    };
    const warned = [expect.stringContaining('crema delegate short')];
    expect(await warnings('{a, {b, c}}')).toEqual([]);
    expect(await warnings('{a, b}, {b, c}')).toEqual(warned);
    expect(await warnings('', 'Max_Running_Nodes = 1;')).toEqual(warned);
  });

  it('is made once by requests that race with one key, and lists its nodes in pages', async () => {
    const send = () => post(sweep(450, 'true'), { autoStart: false }, { 'Idempotency-Key': 'sweep' });
    const before = await count();
    const [{ json: job }, { json: again }] = await Promise.all([send(), send()]);
    expect([again.id, await count()]).toEqual([job.id, before + 451]);
    const page = async (query) => (await ce.http('GET', `/jobs/${job.id}/nodes?limit=400${query}`)).json;
    const first = await page('');
    const second = await page(`&cursor=${first.next}`);
    expect([first.nodes.length, second.nodes[0].name, second.nodes.length, second.next]).toEqual([
      400,
      'Node_400',
      50,
      null,
    ]);
    expect((await ce.cli(['status', job.id])).stdout).toMatch(
      /Node_99 .*\n {2}and 350 more, which --all shows\n$/,
    );

    expect(await ce.client().cancel(job.id)).toMatchObject({
      state: 'CANCELLED',
      workflow: { nodes: { cancelled: 450 } },
    });
    await expect(ce.client().resubmitFailed(job.id)).rejects.toThrow('was never started');
    await ce.client().purge(job.id);
    await eventually(async () => expect(await count()).toBe(before));
  });

  it('goes on beside a node that is cancelled, and is resubmitted only by its owner, once it has ended', async () => {
    const end = gate();
    const job = await ce.submit(
      dag({ a: end.wait, b: 'true', c: 'true', d: 'true' }, '{a, b}, {b, c}, {a, d}'),
    );
    await ce.client().cancel((await nodesOf(ce, job)).b.id);
    await expect(ce.client().resubmitFailed(job.id)).rejects.toThrow('wait for its end, or cancel it');
    await expect(ce.client().connect(job.id)).rejects.toThrow('is a workflow; connect to a node');
    await expect(ce.client().suspend(job.id)).rejects.toThrow('is a workflow; suspend its nodes');
    end.open();
    expect(await ce.cli(['wait', job.id])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('1 cancelled, 1 not run'),
    });
    expect(await statesOf(ce, job)).toEqual({ a: 'DONE-OK', b: 'CANCELLED', c: 'ABORTED', d: 'DONE-OK' });

    await expect(ce.client('ada').resubmitFailed(job.id, { delegation: false })).rejects.toMatchObject({
      code: 'forbidden',
    });
    expect(await ce.cli(['resubmit', '--failed', job.id])).toMatchObject({ code: 0, stdout: `${job.url}\n` });
    expect(await ce.cli(['wait', job.id])).toMatchObject({ code: 0 });
    await expect(ce.client().resubmitFailed((await ce.run(shellJob('false'))).id)).rejects.toThrow(
      'is not a compound job',
    );
  });

  it('is refused by name through SOAP, and can be read through SOAP and ARC', async () => {
    for (const [JDL, name] of [
      [sweep(2, 'true'), 'Parametric'],
      [shellJob('true', 'Schedule = "@daily";'), 'Schedule'],
    ]) {
      const cause = new RegExp(`${name}.*cannot come through this interface`);
      expect(JSON.stringify(await soap(ce, 'JobRegisterRequest', { jobDescriptionList: { JDL } }))).toMatch(
        cause,
      );
      expect((await ce.http('POST', '/arex/rest/1.0/jobs?action=new', { body: JDL })).text).toContain(
        'send JDL with crema submit',
      );
    }
    const job = await ce.run(sweep(1, 'echo hello'));
    for (const { id } of [job, (await nodesOf(ce, job)).Node_0]) {
      const info = await soap(ce, 'JobInfoRequest', { jobId: { id, creamURL: 'https://localhost' } });
      expect(JSON.stringify(info)).toMatch(/Parametric.*DONE-OK|DONE-OK.*Parametric/);
      const body = `<jobs><job><id>${id}</id></job></jobs>`;
      expect((await ce.http('POST', '/arex/rest/1.0/jobs?action=info', { body })).text).toContain('FINISHED');
      expect((await ce.http('GET', `/arex/rest/1.0/jobs/${id}/diagnose/errors`)).text).toContain('(DONE-OK)');
    }
    expect((await ce.http('GET', `/arex/rest/1.0/jobs/${job.id}/session/Node_0/out`)).text).toBe('hello\n');
  });
});
