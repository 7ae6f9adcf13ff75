import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { useCe } from '../support/ce.js';
import { describeWith, root } from '../support/needs.js';
import { SERVICES } from '../support/service.js';
import { slurmNeeds, useSlurm } from '../support/slurm.js';

const PREFIX = '/opt/crema-lab/jupyter';

describeWith(
  { ...slurmNeeds, files: [`${PREFIX}/bin/jupyter`] },
  'examples/jupyterlab.jdl on real Slurm',
  () => {
    const slurm = useSlurm();
    const ce = useCe(() => ({
      env: slurm.env,
      config: {
        lrms: { type: 'slurm' },
        services: SERVICES,
        software: { conda: { environments: [{ name: 'jupyter', prefix: PREFIX }] } },
      },
    }));

    it('serves the Lab to whoever has the secret, runs a cell on its GPU node, and returns the notebook', async () => {
      const example = readFileSync(join(root, 'examples/jupyterlab.jdl'), 'utf8');
      const jdl = example.replace(/\]\s*$/, 'Environment = {"JUPYTER_IP=127.0.0.1"}; QueueName = "gpu"; ]');
      const job = await ce.client().submit(jdl, { folders: [join(root, 'examples')] });
      const { port, secret, close } = await ce.client().connect(job.id);
      onTestFinished(close);
      const at = (path) => `http://127.0.0.1:${port}${path}?token=${secret}`;

      expect((await fetch(`http://127.0.0.1:${port}/api/kernels`)).status).toBe(403);
      expect(await (await fetch(at('/lab'))).text()).toContain('<title>JupyterLab</title>');
      const cell = 'import os; 6 * 7, os.environ["CUDA_VISIBLE_DEVICES"]';
      const client = [join(root, 'test/ce-server/jupyter_cell.py'), at('/'), cell];
      expect((await promisify(execFile)(`${PREFIX}/bin/python`, client)).stdout).toBe("(42, '0')\n");

      const saved = await fetch(at('/api/contents'), { method: 'POST', body: '{"type": "notebook"}' });
      expect(saved.status).toBe(201);
      await ce.client().cancel(job.id);
      expect((await ce.record(job, 90_000)).accelerators).toMatchObject([{ type: 'GPU', count: 1 }]);
      const { files } = await ce.finish(job);
      expect(Object.keys(files).sort()).toEqual(['Untitled.ipynb', 'jupyter.log']);
      expect(files['jupyter.log']).not.toContain(secret);
    });
  },
);
