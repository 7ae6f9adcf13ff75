// What is HTCondor's own, beyond the conformance suite.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Catalogue } from '../../accelerators/catalogue.js';
import { HtcondorAdapter } from '../../blah/htcondor/adapter.js';
import { lrmsSchema } from '../../blah/options.js';
import { Runner } from '../../blah/runner.js';
import { useCeOn } from '../conformance/suite.js';
import { ACCOUNT, eventually, gate, sharedFolder, shellJob } from '../support/ce.js';
import { htcondorLab, htcondorNeeds, useHtcondor } from '../support/htcondor.js';
import { describeWith } from '../support/needs.js';

const A100 = 'NVIDIA A100-SXM4-40GB';
const OTHER_ACCOUNT = 'crema-lab2';
const queueRequirements = { mixed: 'TARGET.PartitionableSlot', static: 'SlotType == "Static"' };

describeWith(htcondorNeeds, 'a real HTCondor pool with mixed GPUs and static slots', () => {
  const pool = useHtcondor({
    LAB_NODES: 'mixed static',
    LAB_CONFIG: [
      // Not a multiple of the 128 MiB to which HTCondor rounds requests up.
      'MEMORY = 15999',
      'PROCD_MAX_SNAPSHOT_INTERVAL = 1',
      'STARTER_UPDATE_INTERVAL = 1',
      'SHADOW_QUEUE_UPDATE_INTERVAL = 1',
      'SUBMIT_REQUIREMENT_NAMES = Small',
      'SUBMIT_REQUIREMENT_Small = RequestCpus =!= 7',
      'SUBMIT_REQUIREMENT_Small_REASON = "seven is unlucky"',
    ].join('\n'),
  });
  const lab = htcondorLab(pool);

  function adapterWith(options = {}, env = {}) {
    const runner = new Runner(undefined, 30_000);
    Object.assign(runner.env, pool.env, env);
    const lrms = lrmsSchema.parse({ type: 'htcondor', queueRequirements, ...options });
    return new HtcondorAdapter(lrms, { runner, catalogue: new Catalogue() });
  }
  const refOf = (batchId) => ({
    batchId,
    account: ACCOUNT,
    tag: pool.run('condor_q', batchId, '-af', 'CremaTag'),
  });
  async function running(ce, attributes) {
    const { wait, open } = gate();
    return { ...(await ce.reaches(await ce.submit(shellJob(wait, attributes)), 'REALLY-RUNNING')), open };
  }

  describe('with a shared file system', () => {
    const ce = useCeOn(lab, {
      lrms: {
        queueRequirements,
        directives: ['request_cpus = 3', 'priorty = 1', 'periodic_remove = RequestCpus =?= 5'],
      },
      accelerators: [{ type: 'GPU', batchName: A100, memoryMiB: 40_960 }],
    });

    it('lists each slot with its queues, and what is in use of each model', async () => {
      const jobs = await Promise.all([
        running(ce, 'GPUMemory = 20000; CPUNumber = 2;'),
        running(ce, 'QueueName = "static"; GPUNumber = 1;'),
      ]);
      await eventually(async () => {
        const { version, queues, nodes } = await adapterWith().inventory();
        expect(version).toMatch(/^\d+\.\d+\.\d+$/);
        expect(queues).toMatchObject([
          { name: 'mixed', isDefault: true, jobs: { running: 1, waiting: 0 } },
          { name: 'static', isDefault: false, jobs: { running: 1, waiting: 0 } },
        ]);
        const rows = nodes.map(({ queues, cpus, usedCpus, memoryMiB, devices }) =>
          [
            queues,
            `${usedCpus}/${cpus}`,
            memoryMiB,
            ...devices.map(({ model, used, total }) => `${used}/${total} ${model.name}`).sort(),
          ].join(),
        );
        expect(rows.sort()).toEqual([
          `mixed,2/8,15999,0/1 Tesla K20m,1/2 ${A100}`,
          'static,0/4,7999,0/1 Tesla K20m',
          'static,4/4,7999,1/1 Tesla K20m',
        ]);
      });
      for (const job of jobs) job.open();
      expect((await ce.record(jobs[0])).accelerators).toMatchObject([{ model: A100, count: 1 }]);
      await ce.record(jobs[1]);
    });

    it('starts a whole-node job only on an empty node, and records all of its GPUs', async () => {
      const first = await running(ce);
      const whole = await ce.submit(
        shellJob('sleep 1', 'WholeNodes = true; HostNumber = 1; GPUModel = "K20m";'),
      );
      await eventually(async () => {
        const { batchId } = await ce.reaches(whole, 'IDLE');
        expect(pool.run('condor_q', batchId, '-af', 'LastRejMatchReason')).toContain('no match');
      });
      first.open();
      const { cpus, accelerators } = await ce.record(whole);
      expect([cpus, Object.fromEntries(accelerators.map(({ model, count }) => [model, count]))]).toEqual([
        8,
        { 'Tesla K20m': 1, [A100]: 2 },
      ]);
    });

    it.each([
      ['QueueName = "static"; CPUNumber = 5;', /CPUNumber 5 .* at most 4 CPUs/],
      ['QueueName = "static"; WholeNodes = true; HostNumber = 1;', /WholeNodes true .* one slot/],
      ['QueueName = "mixed"; GPUMemory = 40960;', /GPUMemory 40960 .*GlobalMemoryMb/],
    ])('refuses %s, which would wait for ever', (attributes, message) =>
      expect(ce.submit(shellJob('true', attributes))).rejects.toThrow(message),
    );

    it("aborts a job that the schedd's rules refuse, in their words", async () => {
      expect(await ce.run(shellJob('true', 'CPUNumber = 7;'))).toMatchObject({
        state: 'ABORTED',
        reason: expect.stringContaining('seven is unlucky'),
      });
    });

    it("records HTCondor's CPU time and memory, lets the job's request win, and logs a misspelt directive once", async () => {
      const burn =
        'until [ $(cut -d" " -f14 /proc/$$/stat) -ge 150 ]; do i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; done';
      const { wait, open } = gate();
      const started = await ce.reaches(
        await ce.submit(shellJob(`${burn}; ${wait}; echo $USER $HOME`)),
        'REALLY-RUNNING',
      );
      // Without cgroups, HTCondor misses a process that ends between two of its samples.
      await eventually(
        () => expect(pool.run('condor_q', started.batchId, '-af', 'RemoteUserCpu >= 1')).toBe('true'),
        90_000,
      );
      open();
      const job = await ce.finish(started);
      expect(job.files.out).toBe(`${ACCOUNT} ${pool.run('getent', 'passwd', ACCOUNT).split(':')[5]}\n`);
      const record = await ce.record(job);
      expect(record).toMatchObject({ cpus: 1, sources: { cpu: 'batch' } });
      expect(Math.min(record.cpuSeconds, record.maxRssKiB)).toBeGreaterThanOrEqual(1);
      expect(ce.log.match(/priorty/g)).toHaveLength(1);
    });

    it("does not take an administrator's suspension for a hold", async () => {
      const job = await running(ce);
      await ce.client().suspend(job.id);
      await ce.client().resume(job.id);
      pool.run('condor_suspend', job.batchId);
      await eventually(async () =>
        expect(await ce.client().status(job.id)).toMatchObject({
          state: 'REALLY-RUNNING',
          reason: 'suspended by HTCondor',
        }),
      );
      pool.run('condor_continue', job.batchId);
      job.open();
      expect((await ce.finish(job)).state).toBe('DONE-OK');
    });

    it.each([
      ['a hold', (id) => ['condor_hold', id], 'DONE-FAILED', /preempted/],
      [
        'its time, which runs on while it is suspended',
        (id) => ['condor_suspend', id],
        'DONE-FAILED',
        /wall time/,
        'MaxWallTime = 12;',
      ],
      ['its administrator', (id) => ['condor_rm', id], 'CANCELLED', /not through the CE/],
    ])(
      'ends a job that HTCondor kills for %s, and clears it from the queue',
      async (_, command, state, reason, attributes = '') => {
        const job = await running(ce, attributes);
        pool.run(...command(job.batchId));
        await ce.reaches(job, state, 60_000);
        expect(await ce.finish(job)).toMatchObject({ state, reason: expect.stringMatching(reason) });
        expect(await ce.record(job)).toMatchObject({ estimated: false });
        await eventually(() => expect(pool.run('condor_q', job.batchId, '-af', 'JobStatus')).toBe(''));
      },
    );

    it("keeps the site's periodic_remove beside its own", async () => {
      await ce.reaches(await ce.submit(shellJob('sleep 100', 'CPUNumber = 5;')), 'CANCELLED');
    });

    it('aborts a job whose node cannot open its folder, and names the file', async () => {
      const first = await running(ce, 'CPUNumber = 8;');
      const job = await ce.reaches(await ce.submit(shellJob('true')), 'IDLE');
      pool.run('rm', join(ce.folderOf(job), 'attempt-1/wrapper.sh'));
      first.open();
      expect(await ce.finish(job)).toMatchObject({
        state: 'ABORTED',
        reason: expect.stringContaining('wrapper.sh'),
      });
    });

    it('follows and cancels a job that has changed its tag, but not a later one with its id', async () => {
      const job = await running(ce);
      const ref = refOf(job.batchId);
      pool.runAs(ACCOUNT, 'condor_qedit', job.batchId, 'CremaTag', 'undefined');
      await sleep(1000);
      expect(await adapterWith().poll([{ ...ref, submitTime: 1 }])).toEqual([]);
      await ce.client().cancel(job.id);
      expect(await ce.record(job)).toMatchObject({ estimated: false });
    });

    it("finds a job by its tag in the queue and in history, and not another account's", async () => {
      const job = await running(ce);
      const { batchId, ...sought } = refOf(job.batchId);
      submitHeld(OTHER_ACCOUNT, `MY.CremaTag = "${sought.tag}"`);
      expect(await adapterWith().findByTag(sought)).toEqual([batchId]);
      job.open();
      await ce.record(job);
      expect(await adapterWith().findByTag(sought)).toEqual([batchId]);
      expect(
        await adapterWith({}, { _CONDOR_HISTORY: '' }).history([{ ...sought, batchId }]),
      ).toBeUndefined();
    });

    it('takes a node that shuts down for a failure, and runs the job again', async () => {
      const job = await running(ce, 'RetryCount = 1;');
      pool.signal('startd-mixed', 'SIGTERM');
      await eventually(() => expect(ce.usageOf(job)).toHaveLength(1));
      job.open();
      await pool.up();
      expect((await ce.finish(job)).state).toBe('DONE-OK');
      expect((await ce.states(job)).filter((state) => state === 'PENDING')).toHaveLength(2);
    });
  });

  function submitHeld(account, ...lines) {
    const file = join(sharedFolder(), 'job.sub');
    writeFileSync(file, ['executable = /bin/true', 'hold = true', ...lines, 'queue\n'].join('\n'), 'latin1');
    const [batchId] = pool.runAs(account, 'condor_submit', '-terse', file).split(' ');
    onTestFinished(() => pool.run('condor_rm', batchId));
    return batchId;
  }

  it('reads a queue in which a job has every byte and odd values in its ad', async () => {
    const bytes = Array.from({ length: 255 }, (_, i) => String.fromCharCode(i + 1)).join('');
    const batchId = submitHeld(
      ACCOUNT,
      'MY.CremaTag = "odd"',
      `MY.RemoveReason = "${bytes.replace(/["\r\n]/g, '')}"`,
      `MY.LastHoldReason = [ '${bytes.replace(/['\\\r\n]/g, '')}' = { [ a = "}" ] } ]`,
      'MY.ExitSignal = real("NaN")',
      'MY.AssignedGPUs = strcat("\\"", error, absTime(0))',
      'MY.CpusProvisioned = 1e300',
    );
    expect(await adapterWith().poll([{ tag: 'odd', account: ACCOUNT }])).toMatchObject([
      { batchId, state: 'held' },
    ]);
  });

  it('says so when no node shares the file system', async () => {
    const elsewhere = { _CONDOR_FILESYSTEM_DOMAIN: 'elsewhere' };
    await expect(adapterWith({}, elsewhere).inventory()).rejects.toThrow(/FILESYSTEM_DOMAIN, elsewhere/);
    expect((await adapterWith({ sharedFileSystem: false }, elsewhere).inventory()).nodes).toHaveLength(3);
  });

  describe('with no shared file system', () => {
    const ce = useCeOn(lab, { lrms: { sharedFileSystem: false } });

    it("keeps the wrapper's secret from other accounts, which can make the CE's queries", async () => {
      const job = await running(ce);
      const [, secret] = /Bearer (.*)"/.exec(pool.run('cat', join(ce.folderOf(job), 'attempt-1/callback')));
      const search = ['sh', '-c', `grep -rlsF -D skip -e "$0" ${pool.dir} ${ce.dir}; true`, secret];
      expect(pool.run(...search)).toMatch(/execute\/.*wrapper\.sh/);
      expect(pool.runAs(OTHER_ACCOUNT, ...search)).toBe('');
      const ad = pool.runAs(OTHER_ACCOUNT, 'condor_q', '-allusers', '-long', job.batchId);
      expect([ad.includes('CremaTag'), ad.includes(secret)]).toEqual([true, false]);
      job.open();
      await ce.record(job);
      expect(pool.runAs(OTHER_ACCOUNT, 'condor_history', job.batchId, '-af', 'Owner')).toBe(ACCOUNT);
    });
  });
});
