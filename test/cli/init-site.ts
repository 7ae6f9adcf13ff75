import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { TestCe } from '../support/ce.js';
import { crema } from '../support/cli.js';
import { freePorts } from '../support/ports.js';
import { scratch } from '../support/scratch.js';

/** Follows the steps that `crema init` prints, and gives a job's output. Only the addresses are changed, to loopback. */
export async function runOnNewSite({ env, options = [], lrms, jdl }) {
  const ce = Object.assign(new TestCe(), { env });
  const init = await crema(['init', ce.dir, '--trial', ...options], { env });
  expect(init.stderr).toContain(`Written for ${lrms}.`);
  const port = await freePorts(2);
  const written = readFileSync(ce.configFile, 'utf8')
    .replace('0.0.0.0:8443', `127.0.0.1:${port}`)
    .replace('0.0.0.0:2170', `127.0.0.1:${port + 1}`)
    .replace(/hostname: \S+/, 'hostname: localhost');
  writeFileSync(ce.configFile, written);

  const doctor = await crema(['doctor', '-c', ce.configFile, '--test-job'], { env });
  expect(doctor.code, doctor.stdout).toBe(0);

  const exported = readFileSync(join(ce.dir, 'trial/env'), 'utf8').matchAll(/^export (\w+)='(.*)'/gm);
  const client = {
    ...Object.fromEntries([...exported].map(([, ...pair]) => pair)),
    CREMA_CE: `localhost:${port}`,
  };
  const cwd = scratch();
  await ce.start();
  try {
    const run = async (args, input) => {
      const { code, stdout, stderr } = await crema(args, { env: client, cwd, input });
      expect(code, stdout + stderr).toBe(0);
      return stdout.trim();
    };
    const id = await run(['submit', '-'], jdl);
    await run(['wait', id]);
    await run(['output', id, '--dir', '.']);
    return readFileSync(join(cwd, 'out'), 'utf8');
  } finally {
    await ce.stop();
  }
}
