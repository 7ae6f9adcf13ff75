import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually, gate, shellJob, useCe } from '../support/ce.js';
import { describeWith, root } from '../support/needs.js';
import { labSite, pkiLabNeeds } from '../support/pki-lab.js';
import { scratch } from '../support/scratch.js';
import { slurmNeeds, useSlurm } from '../support/slurm.js';

const needs = { root: true, commands: [...slurmNeeds.commands, ...pkiLabNeeds.commands, 'ldapsearch'] };

describeWith(needs, 'real Slurm, with no slurmdbd and no accelerator configuration', () => {
  const slurm = useSlurm();
  const ce = useCe(() => ({
    pki: labSite(),
    // A variable like this would override the directives, if it reached sbatch.
    env: { ...slurm.env, SBATCH_PARTITION: 'nowhere' },
    config: { lrms: { type: 'slurm', commandTimeoutSeconds: 5, settleSeconds: 1 } },
  }));
  const ldap = (filter, ...attributes) =>
    execFileSync(
      'ldapsearch',
      ['-x', '-LLL', '-o', 'ldif-wrap=no', '-H', ce.ldapUrl, '-b', 'o=glue', filter, ...attributes],
      { encoding: 'utf8' },
    );
  const slurmJob = ({ batchId }) => slurm.run('scontrol', '-d', '-o', 'show', 'job', batchId);

  it("takes the EGI prototype's job from a VOMS proxy to two GPUs, its output, LDAP and an APEL record", async () => {
    const submitted = await ce.cli(['submit', '-r', `${ce.address}/cream-slurm-gpu`, 'disvis.jdl'], {
      cwd: join(root, 'examples'),
    });
    expect(submitted).toEqual({
      code: 0,
      stdout: expect.stringMatching(/^https:\/\/localhost:\d+\/CREAM\d{9}\n$/),
      stderr: '',
    });
    const url = submitted.stdout.trim();
    expect((await ce.cli(['wait', url])).code).toBe(0);

    const dir = scratch();
    expect((await ce.cli(['output', url, '--dir', dir])).code).toBe(0);
    expect(readdirSync(dir)).toEqual(['err.err', 'out.out', 'res-gpu.tgz']);
    expect(readFileSync(join(dir, 'out.out'), 'utf8')).toContain('CUDA_VISIBLE_DEVICES=0,1\n');
    expect(execFileSync('tar', ['tzf', join(dir, 'res-gpu.tgz')]).toString()).toMatch(/share-1\.txt/);

    const [job] = JSON.parse((await ce.cli(['status', url, '--json'])).stdout);
    expect(slurmJob(job)).toMatch(/Partition=gpu .*JOB_GRES=gpu:(a100|k20m):2 /);
    const models = ldap('(objectClass=GLUE2AcceleratorEnvironment)').match(/(?<=EnvironmentModel: ).*/g);
    expect(models.sort()).toEqual(['A100', 'Tesla K20m']);

    const record = await ce.record(job);
    expect(record.accelerators).toMatchObject([
      { count: 2, model: slurmJob(job).includes('NodeList=k20') ? 'Tesla K20m' : 'A100' },
    ]);
    const apel = await ce.cli(['usage', 'export', '-c', ce.configFile]);
    expect(apel.stdout.match(/^%%$/gm)).toHaveLength(1);
    for (const line of [
      `SubmitHost: ${ce.address}/cream-slurm-gpu`,
      'GlobalUserName: /DC=org/DC=example/OU=Users/CN=Alice Tester',
      'VO: testvo',
    ]) {
      expect(apel.stdout.split('\n')).toContain(line);
    }
  });

  it.each(['Tesla K20m', 'k20m'])('takes GPUModel %j to the k20 node', async (name) => {
    const job = await ce.run(shellJob('true', `GPUModel = "${name}";`));
    expect([job.state, slurmJob(job)]).toEqual([
      'DONE-OK',
      expect.stringMatching(/NodeList=k20 .*JOB_GRES=gpu:k20m:1 /),
    ]);
  });

  it('counts GPUNumber per node, in the allocation and in the record', async () => {
    const job = await ce.run(shellJob('true', 'HostNumber = 2; CPUNumber = 2; GPUNumber = 2;'));
    const { nodes, accelerators } = await ce.record(job);
    expect([nodes, accelerators.map(({ model, count }) => `${count} ${model}`).sort()]).toEqual([
      2,
      ['2 A100', '2 Tesla K20m'],
    ]);
  });

  it('gives a whole-node job all the GPUs of its node, and records them all', async () => {
    const job = await ce.run(
      shellJob('echo $CUDA_VISIBLE_DEVICES', 'WholeNodes = true; HostNumber = 1; GPUModel = "A100";'),
    );
    expect(job.files.out).toBe('0,1,2,3\n');
    expect((await ce.record(job)).accelerators).toMatchObject([{ model: 'A100', count: 4 }]);
  });

  it.each([
    ['GPUNumber = 9;', /^job.jdl:2:13: GPUNumber 9 .* at most 4 GPUs per node \(4 × A100, 2 × Tesla K20m\)$/],
    ['GPUModel = "Tesla K80";', /GPUModel "Tesla K80" is not offered .* has A100, Tesla K20m$/],
    ['GPUModel = "NVIDIA";', /ambiguous .* A100, Tesla K20m$/],
    ['GPUNumber = 1; MICNumber = 1;', /MICNumber 1 is not offered/],
    ['HostNumber = 4; CPUNumber = 4;', /HostNumber 4 .* at most 3 nodes/],
    ['QueueName = "gpu"; MaxWallTime = 46800;', /MaxWallTime 46800 .* at most 43200 s/],
    ['QueueName = "nosuch";', /no queue "nosuch"; it offers batch, gpu/],
    ['GPUMode = "exclusive_process";', /GPUMode "exclusive_process" cannot be asked/],
  ])('refuses %s at once, with what the site has', async (attributes, message) => {
    await expect(ce.submit(shellJob('true', attributes))).rejects.toMatchObject({
      code: 'unsatisfiable',
      message: expect.stringMatching(message),
    });
  });

  it("follows a job's GPUs and a drained node in LDAP", async () => {
    const counters = () =>
      ldap('(objectClass=GLUE2ComputingManager)')
        .match(/(?<=Manager)(Total|Used)AcceleratorSlots: GPU:\d+/g)
        .sort();
    const { wait, open } = gate();
    const job = await ce.submit(shellJob(wait, 'GPUNumber = 3;'));
    await eventually(() =>
      expect(counters()).toEqual(['TotalAcceleratorSlots: GPU:6', 'UsedAcceleratorSlots: GPU:3']),
    );
    open();
    await ce.finish(job);
    slurm.run('scontrol', 'update', 'NodeName=k20', 'State=drain', 'Reason=test');
    await eventually(() =>
      expect(counters()).toEqual(['TotalAcceleratorSlots: GPU:4', 'UsedAcceleratorSlots: GPU:0']),
    );
    slurm.run('scontrol', 'update', 'NodeName=k20', 'State=resume');
    expect((await ce.cli(['info', '-c', ce.configFile])).stdout).toContain(
      'GLUE2AcceleratorEnvironmentModel: Tesla K20m\n',
    );
  });

  it("shows an administrator's hold and scancel for what they are", async () => {
    const running = await ce.reaches(
      await ce.submit(shellJob('sleep 100', 'GPUNumber = 4;')),
      'REALLY-RUNNING',
    );
    const waiting = await ce.reaches(await ce.submit(shellJob('true', 'GPUNumber = 4;')), 'IDLE');
    slurm.run('scontrol', 'hold', waiting.batchId);
    expect((await ce.reaches(waiting, 'HELD')).reason).toBe('JobHeldAdmin');
    await expect(ce.client().resume(waiting.id)).rejects.toThrow(/administrators/);
    slurm.run('scancel', running.batchId, waiting.batchId);
    for (const job of [running, waiting])
      expect((await ce.reaches(job, 'CANCELLED')).reason).toMatch(/in the batch system/);
  });

  it("is not misled by another job that takes a job's tag, or forges its row", async () => {
    const job = await ce.reaches(await ce.submit(shellJob('sleep 100')), 'REALLY-RUNNING');
    const tag = slurm.run('squeue', '-h', '-j', job.batchId, '-o', '%j');
    const names = [tag, `x\n${job.batchId}|${tag}|nobody|CANCELLED|None|0|1|2|0:01|1|k20|cpu=1|`];
    const decoys = names.map((name) =>
      slurm.run('sbatch', '--parsable', '--hold', '-J', name, '--wrap', 'true'),
    );
    await ce.record(await ce.run(shellJob('true')));
    expect(await ce.client().status(job.id)).toMatchObject({ state: 'REALLY-RUNNING', batchId: job.batchId });
    await ce.client().cancel(job.id);
    expect(slurm.run('squeue', '-h', '-j', decoys.join(','), '-o', '%T')).toBe('PENDING\nPENDING');
    slurm.run('scancel', ...decoys);
  });

  it('follows, charges and cancels a job that gives itself another name', async () => {
    const job = await ce.submit(
      shellJob('scontrol update JobId=$SLURM_JOB_ID Name=mine; echo renamed; sleep 1000'),
    );
    await ce.prints(job, 'renamed');
    await ce.record(await ce.run(shellJob('sleep 2')));
    expect((await ce.client().suspend(job.id)).state).toBe('HELD');
    await ce.client().cancel(job.id);
    expect(await ce.record(job)).toMatchObject({ estimated: false });
    expect(slurm.run('squeue', '-h')).toBe('');
  });

  it('takes CPU time from the wrapper, since Slurm keeps none', async () => {
    const job = await ce.run(shellJob('(ulimit -t 1; while :; do :; done); sleep 1', 'CPUNumber = 4;'));
    const { cpuSeconds, cpus, sources } = await ce.record(job);
    expect([Math.round(cpuSeconds), cpus, sources]).toEqual([1, 4, { wall: 'batch', cpu: 'wrapper' }]);
  });
});
