import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { shellJob, useCe } from '../support/ce.js';
import { writeTree } from '../support/modules.js';
import { describeWith, root } from '../support/needs.js';
import { scratch } from '../support/scratch.js';

const PREFIX = '/opt/crema-lab/jupyter';

describeWith({ commands: ['micromamba'], files: [PREFIX] }, 'a site with conda environments', () => {
  const envs = writeTree({
    'tuned/conda-meta/history': '',
    'tuned/conda-meta/state': JSON.stringify({ env_vars: { T_STATE: '"$(a)" \\ b', T_BOTH: 'state' } }),
    'tuned/etc/conda/env_vars.d/one.json': JSON.stringify({ T_PACKAGE: 'größe', T_BOTH: 'package' }, null, 2),
    'tuned/etc/conda/activate.d/a.sh': 'echo noise\nexport T_SCRIPT="$T_PACKAGE in $CONDA_PREFIX"\nfalse\n',
    'tuned/etc/conda/activate.d/b.sh': 'words=(only bash)\nexport T_BASH=${words[1]}\n',
    'tuned/etc/conda/activate.d/c.csh': 'setenv T_CSH 1\n',
    'not-one/README': '',
  });
  symlinkSync(PREFIX, join(envs, 'linked'));
  const conda = { folders: [envs], environments: [{ name: 'python', prefix: PREFIX }] };
  const ce = useCe({ config: { software: { conda } } });

  it('runs the example', async () => {
    const { stdout } = await ce.cli(['submit', join(root, 'examples/conda.jdl')]);
    const { files } = await ce.finish({ id: stdout.trim().split('/').at(-1) });
    expect(files['conda.out'].split('\n')[1]).toBe(PREFIX);
  });

  it.each(['linked', PREFIX])('puts the packages of %s first', async (name) => {
    const script = 'python -c "import zmq; print(zmq.__file__)"';
    const { files } = await ce.run(shellJob(script, `CondaEnvironment = "${name}";`));
    expect(files.out).toMatch(/\/(linked|jupyter)\/lib\/python.*\/zmq\//);
  });

  it('sets what micromamba sets', async () => {
    const script = 'env | grep -e ^T_ -e ^CONDA_PREFIX= -e ^CONDA_SHLVL= | sort';
    const real = execFileSync(
      'bash',
      ['-c', `eval "$(micromamba shell activate -s bash -p ${envs}/tuned)" >/dev/null; ${script}`],
      { encoding: 'utf8', env: { PATH: process.env.PATH, HOME: scratch() } },
    );
    expect(real.trim().split('\n')).toHaveLength(7);
    expect((await ce.run(shellJob(script, 'CondaEnvironment = "tuned";'))).files.out).toBe(real);
  });
});
