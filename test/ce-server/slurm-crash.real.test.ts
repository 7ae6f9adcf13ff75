// A controller that crashes comes back with the state that it last saved.
import { expect, it } from 'vitest';
import { eventually, gate, shellJob, useCe } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { remember, slurmNeeds, useSlurm } from '../support/slurm.js';

describeWith(slurmNeeds, 'real Slurm, whose controller forgets its last seconds', () => {
  const slurm = useSlurm();
  const ce = useCe(() => ({
    env: slurm.env,
    config: { lrms: { type: 'slurm', commandTimeoutSeconds: 5, settleSeconds: 1, lostAfterSeconds: 8 } },
  }));

  it('continues a suspended job that is listed as running again', async () => {
    const { wait, open } = gate();
    const job = await ce.reaches(await ce.submit(shellJob(wait)), 'REALLY-RUNNING');
    const forget = await remember(slurm);
    expect((await ce.client().suspend(job.id)).state).toBe('HELD');
    await eventually(() => expect(slurm.run('squeue', '-h', '-j', job.batchId, '-o', '%T')).toBe('STOPPED'));
    await forget();

    await ce.reaches(job, 'REALLY-RUNNING');
    open();
    await ce.reaches(job, 'DONE-OK');
    await ce.record(job);
  });

  it("does not charge a forgotten job for the account's next, which is given its id", async () => {
    const forget = await remember(slurm);
    slurm.run('scontrol', 'update', 'PartitionName=batch', 'State=DOWN');
    const forgotten = await ce.reaches(await ce.submit(shellJob('true', 'QueueName = "batch";')), 'IDLE');
    await forget();

    const next = await ce.run(shellJob('true'));
    expect(await ce.record(next)).toMatchObject({ batchId: forgotten.batchId });
    expect((await ce.finish(forgotten)).reason).toContain('is lost');
    await ce.record(await ce.run(shellJob('true')));
    expect(ce.usageOf(forgotten)).toEqual([]);
  });
});
