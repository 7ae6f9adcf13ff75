// A controller that crashes comes back with the state that it last saved.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually, gate } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { remember, slurmNeeds, useSlurm } from '../support/slurm.js';
import { useBlahpd } from './process.js';
import { adOf, shell } from './rig.js';

describeWith(slurmNeeds, 'real Slurm, whose controller forgets its last seconds', () => {
  const { newHome, start } = useBlahpd();
  const slurm = useSlurm();

  function startBlahpd() {
    const home = newHome();
    const file = join(home, 'blahpd.yaml');
    writeFileSync(file, 'lrms: { type: slurm, pollSeconds: 0.3, lostAfterSeconds: 8 }\n');
    const { request } = start(home, { args: ['-c', file], env: slurm.env });
    const status = async (id) => (await request('BLAH_JOB_STATUS', id))[3];
    return {
      request,
      status,
      submit: async (attributes) => (await request('BLAH_JOB_SUBMIT', adOf(attributes)))[2],
      shows: (id, part) => eventually(async () => expect(await status(id)).toMatch(part)),
    };
  }

  it('continues a suspended job that is listed as running again', async () => {
    const { submit, request, shows } = startBlahpd();
    const { wait, open } = gate();
    const id = await submit(shell(wait));
    await shows(id, 'JobStatus = 2');
    const forget = await remember(slurm);
    await request('BLAH_JOB_HOLD', id);
    await shows(id, 'JobStatus = 5');
    await forget();

    open();
    await shows(id, 'JobStatus = 4; ExitBySignal = false; ExitCode = 0');
  });

  it("does not take the account's next job for a forgotten one, whose id it is given", async () => {
    const { submit, status, shows } = startBlahpd();
    const forget = await remember(slurm);
    slurm.run('scontrol', 'update', 'PartitionName=batch', 'State=DOWN');
    const forgotten = await submit({ Queue: 'batch', ...shell('true') });
    await forget();

    const next = await submit(shell('true'));
    expect(next.split('/')[2]).toBe(forgotten.split('/')[2]);
    await shows(next, 'JobStatus = 4');
    await shows(forgotten, 'JobStatus = 5');
    expect(await status(forgotten)).toMatch(/HoldReason = "the job is lost[^"]*" \]$/);
  });
});
