// Worker nodes that do not use the job's folder on the CE.
import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { eventually, gate, shellJob } from '../support/ce.js';
import { retries, timeLimit } from './endings.js';
import { awkwardBytes } from './life.js';

export function transfers(ce) {
  it('brings inputs and proxy to a folder on the node, shows live output, returns files, and cleans up', async () => {
    const { wait, open } = gate();
    const script = `pwd; ${wait}; grep -c BEGIN.CERT $X509_USER_PROXY; mkdir d; cat a >d/a.x; echo hidden >.b.x; : >empty.x`;
    const files = 'InputSandbox = {"a"}; OutputSandbox = {"out", "d/*.x", ".b.x", "empty.x"};';
    const job = await ce.submit(shellJob(script, files), { files: { a: 'content' } });
    await ce.prints(job, '/work\n');
    const folder = (await ce.stdout(job)).trim();
    expect(folder).not.toContain(ce.stateDir);
    open();
    expect(await ce.finish(job)).toMatchObject({
      state: 'DONE-OK',
      files: { out: `${folder}\n3\n`, 'a.x': 'content', '.b.x': 'hidden\n', 'empty.x': '' },
    });
    await eventually(() => expect(existsSync(folder)).toBe(false));
    await ce.record(job);
    await eventually(() => expect(existsSync(`${ce.folderOf(job)}/attempt-1/proxy.pem`)).toBe(false));
  });

  it('keeps the output of a job that ends while the CE is away', async () => {
    const { wait, open } = gate();
    const job = await ce.reaches(await ce.submit(shellJob(`${wait}; echo ran; exit 3`)), 'REALLY-RUNNING');
    await ce.stop('SIGKILL');
    open();
    await ce.start();
    expect(await ce.finish(job)).toMatchObject({ state: 'DONE-OK', exitCode: 3, files: { out: 'ran\n' } });
  });
}

export function staging(ce, lab) {
  transfers(ce);
  awkwardBytes(ce);
  timeLimit(ce);
  if (lab.evict) retries(ce, lab);
}
