import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseReport } from '../../blah/wrapper/report.js';
import { wrapperScript } from '../../blah/wrapper/script.js';
import { parseJdl } from '../../jdl/index.js';
import { shellJob } from '../support/ce.js';
import { writeTree } from '../support/modules.js';

/** As a launcher that logs in to each node, this passes on neither variables nor the folder. */
const BARE = `#!/bin/sh
hosts=$1; shift; cd /
while read -r host; do env -i PATH=/usr/bin:/bin NODE="$host" CUDA_VISIBLE_DEVICES="of $host" "$@" </dev/null || exit; done <"$hosts"`;
const AWKWARD = 'it\'s "$(a)" `b` \\ & \n#PBS größe\n';

describe.each(['/bin/sh', '/bin/bash'].filter(existsSync))('the wrapper under %s', (shell) => {
  function run(jdl, { env, environment, ...launch }) {
    const dir = writeTree({});
    const folder = join(dir, "an attempt's");
    for (const name of ['work', 'out']) mkdirSync(join(folder, name), { recursive: true });
    const { spec } = parseJdl(jdl);
    const job = { ...spec, environment: environment ?? spec.environment };
    const script = wrapperScript(
      {
        tag: 't',
        folder,
        inputFolder: dir,
        inputs: [],
        outputQuotaBytes: 1e6,
        resources: {},
        job,
        ...launch,
      },
      { directives: [], batchId: '1', signalsAll: false },
    );
    writeTree({ script }, dir);
    spawnSync(shell, [join(dir, 'script')], { env: { PATH: process.env.PATH, ...env } });
    const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : '');
    expect(existsSync(join(folder, 'mpi'))).toBe(false);
    return { ...parseReport(read('result')), out: read('stdout'), log: read('batch.log') };
  }
  const mpi = () => ({ command: [join(writeTree({ bare: BARE }), 'bare'), '{hostfile}'] });
  const hostfile = (text) => join(writeTree({ hosts: text }), 'hosts');
  const whole = { nodes: 2, cpus: 3, wholeNodes: true };

  it.each([
    ['PBS_NODEFILE', 'a\na\nb\nb\n', { nodes: 2, cpus: 3 }, 'aab'],
    ['PBS_NODEFILE', 'a\na\na\na\nb\nb\nb\nb\n', whole, 'aab'],
    ['PBS_NODEFILE', 'a\nb\na\nb\n', { nodes: 2, cpus: 4 }, 'aabb'],
    ['PE_HOSTFILE', 'a 1 all.q@a UNDEFINED\nb 3 all.q@b UNDEFINED\n', { nodes: 2, cpus: 4 }, 'abbb'],
    ['LSB_DJOB_HOSTFILE', 'a\nb\nc\n', { nodes: 2, cpus: 3 }, 'abc'],
  ])('lays ranks out as %s says: %j', (name, text, resources, nodes) => {
    const env = { [name]: hostfile(text) };
    expect(run(shellJob('printf %s $NODE'), { mpi: mpi(), resources, env })).toMatchObject({
      exitCode: 0,
      out: nodes,
    });
  });

  it("gives each rank the job's variables and folder, and leaves it its own node's GPUs", () => {
    const { out } = run(
      shellJob('printf "%s|" "$CUDA_VISIBLE_DEVICES" "$MINE" "$SITE" $OMP_NUM_THREADS "${PWD##*/}"'),
      {
        mpi: mpi(),
        resources: { nodes: 2, cpus: 2, gpu: { count: 1 } },
        env: { PBS_NODEFILE: hostfile('a\nb\n'), CUDA_VISIBLE_DEVICES: '3', OMP_NUM_THREADS: '8' },
        environment: [{ name: 'MINE', kind: 'literal', value: AWKWARD }],
        site: { commands: ['export SITE=here'] },
      },
    );
    expect(out).toBe(['a', 'b'].map((node) => `of ${node}|${AWKWARD}|here|1|work|`).join(''));
  });

  it("gives the exit code of the rank that failed first, and else the launcher's", () => {
    const launch = (script) => ({
      mpi: { command: ['sh', '-c', script, 'sh'] },
      resources: { nodes: 1, cpus: 2 },
    });
    expect(run(shellJob('exit $CODE'), launch('CODE=3 "$@"; CODE=9 "$@"')).exitCode).toBe(3);
    expect(run(shellJob('true'), launch('"$@"; exit 5')).exitCode).toBe(5);
  });

  it('runs prologue and epilogue once', () => {
    const hooks = ['Pro', 'Epi'].map((one) => `${one}logue = "/bin/echo"; ${one}logueArguments = "${one}";`);
    const ran = run(shellJob('echo $NODE', hooks.join(' ')), {
      mpi: mpi(),
      resources: { nodes: 1, cpus: 2 },
    });
    expect(ran).toMatchObject({ out: 'localhost\nlocalhost\n', log: 'Pro\nEpi\n' });
  });

  it.each([
    [
      { mpi: { command: ['no-such-launcher'] } },
      /^the site's MPI launcher no-such-launcher was not found on node /,
    ],
    [{ mpi: mpi(), resources: { nodes: 2, cpus: 2 } }, /where the job's 2 ranks are to run$/],
    [
      { software: { conda: { name: 'a', prefix: '/nowhere' } } },
      /^there is no conda environment in \/nowhere on node /,
    ],
    [
      { software: { modules: { init: '/nowhere', paths: [], names: ['a'] } } },
      /^\/nowhere, which defines the module/,
    ],
    [{ software: { modules: { init: '/dev/null', paths: [], names: ['a'] } } }, /defines no module command/],
  ])('fails with the cause, and runs nothing (%#)', (launch, reason) => {
    expect(run(shellJob('echo ran'), { resources: { nodes: 1, cpus: 1 }, ...launch })).toMatchObject({
      outcome: 'failed',
      reason: expect.stringMatching(reason),
      out: '',
    });
  });

  const activating = (files) => ({
    software: { conda: { name: 'a', prefix: writeTree({ 'conda-meta/history': '', ...files }) } },
  });

  it("keeps a conda environment's variables as text, or says that it cannot", () => {
    const state = (A) =>
      activating({ 'conda-meta/state': JSON.stringify({ env_vars: { A, B: '***unset***' } }) });
    const line = AWKWARD.replaceAll('\n', '');
    expect(run(shellJob('printf %s "$A$B"'), state(line)).out).toBe(line);
    expect(run(shellJob('true'), state(AWKWARD)).reason).toMatch(/state has a value that is not plain text/);
  });

  it('does not run a job whose environment ends the shell that activates it', () => {
    const ended = run(
      shellJob('echo ran'),
      activating({ 'etc/conda/activate.d/a.sh': 'echo why >&2; exit 0' }),
    );
    expect(ended).toMatchObject({ outcome: 'failed', out: '', log: 'why\n' });
  });

  it('gets modules from a file that does nothing within a job', () => {
    const init = '[ -z "$SLURM_NODELIST" ] || return\nmodule() { export LOADEDMODULES=$2; }';
    const modules = { init: join(writeTree({ init }), 'init'), paths: [], names: ['a/1'] };
    const job = shellJob('echo $LOADEDMODULES $SLURM_NODELIST');
    expect(run(job, { software: { modules }, env: { SLURM_NODELIST: 'n1' } }).out).toBe('a/1 n1\n');
  });
});
