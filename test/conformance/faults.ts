// A controller that is away, full, or does not answer as it should.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { openBatchSystem } from '../../ce-server/batch-system.js';
import { loadConfig } from '../../ce-server/config/load.js';
import { ACCOUNT, eventually, gate, sharedFolder, shellJob } from '../support/ce.js';
import { useFaults } from '../support/faults.js';
import { BOTH_K20 } from './life.js';

const once = (action) => {
  let done;
  return () => (done ??= Promise.resolve(action()));
};

const SPOILT = {
  fails: 'echo "Socket timed out" >&2; exit 1',
  isHtml: 'echo "<html>Bad Gateway</html>"; exit',
  isCut: '"$real" "$@" | head -c 25; exit',
};

/** The faults of a batch system that is driven by commands. Each ends with its test. */
export function useCommandFaults({ submit, status }) {
  const { path, set, mend } = useFaults([submit, status]);
  return {
    path,
    spoilStatus: (how) => (how ? set(status, SPOILT[how]) : mend(status)),
    // These two add a line to a file for each submit.
    loseSubmitAnswers: (file) => set(submit, `"$real" "$@" >/dev/null && echo x >>${file}; kill -9 $$`),
    delaySubmits: (file) => set(submit, `echo x >>${file}; sleep 1`),
    /** Gives the function that tells how many queries there have been. */
    counter(runner) {
      const query = runner.query.bind(runner);
      let commands = 0;
      runner.query = (command) => (commands++, query(command));
      return () => commands;
    },
  };
}

export function faultsOfController(ce, lab, faults) {
  const statusOf = ({ id }) => ce.client().status(id);
  const waitsToBeSubmitted = (job) =>
    eventually(async () =>
      expect(await statusOf(job)).toMatchObject({
        state: 'PENDING',
        reason: expect.stringContaining('will be repeated'),
      }),
    );
  async function expectRanOnce(job) {
    expect(await ce.finish(job)).toMatchObject({ state: 'DONE-OK', files: { out: 'ran\n' } });
    await ce.record(job);
  }
  /** Gives the function that ends the trouble, which is called after the test at the latest. */
  async function during(trouble) {
    const end = once(await trouble());
    onTestFinished(end);
    return end;
  }

  it('keeps a job while the queue is full, and submits it afterwards', async () => {
    const end = await during(lab.fillQueue);
    const job = await ce.submit(shellJob('echo ran'));
    await waitsToBeSubmitted(job);
    await end();
    await expectRanOnce(job);
  });

  it('changes no state while the controller is down, and goes on afterwards', async () => {
    const { wait, open } = gate();
    const running = await ce.reaches(
      await ce.submit(shellJob(`${wait}; echo ran`, BOTH_K20)),
      'REALLY-RUNNING',
    );
    const queued = await ce.reaches(await ce.submit(shellJob('echo ran', BOTH_K20)), 'IDLE');
    const doomed = await ce.reaches(await ce.submit(shellJob('echo ran', BOTH_K20)), 'IDLE');

    const logged = ce.log.length;
    const end = await during(lab.outage);
    const late = await ce.submit(shellJob('echo ran'));
    await Promise.all([waitsToBeSubmitted(late), ce.client().cancel(doomed.id)]);
    await eventually(() => expect(ce.log.slice(logged)).toContain('poll failed'));
    const states = await Promise.all(
      [running, queued, doomed].map(async (job) => (await statusOf(job)).state),
    );
    expect(states).toEqual(['REALLY-RUNNING', 'IDLE', 'IDLE']);

    await end();
    await ce.reaches(doomed, 'CANCELLED');
    open();
    // A schedd that was killed may fall silent for half a minute once it is back.
    await Promise.all([running, queued, late].map((job) => ce.record(job, 90_000)));
    for (const job of [running, queued, late]) await expectRanOnce(job);
  });

  it('logs a status that it cannot read, and changes no state', async () => {
    const { wait, open } = gate();
    const job = await ce.reaches(await ce.submit(shellJob(`${wait}; echo ran`)), 'REALLY-RUNNING');
    const complaints = {
      fails: /poll failed/,
      isHtml: /unknown form.*poll failed/,
      isCut: /unknown form.*poll failed/,
    };
    for (const [fault, complaint] of Object.entries(complaints)) {
      faults.spoilStatus(fault);
      await sleep(300);
      const logged = ce.log.length;
      await eventually(() => expect(ce.log.slice(logged)).toMatch(complaint));
      expect((await statusOf(job)).state).toBe('REALLY-RUNNING');
    }
    faults.spoilStatus(undefined);
    open();
    await expectRanOnce(job);
  });

  it('makes exactly one batch job of a submit that works and never prints its id', async () => {
    // The job must wait, or its wrapper would tell the CE its id.
    const { wait, open } = gate();
    const first = await ce.reaches(await ce.submit(shellJob(wait, BOTH_K20)), 'REALLY-RUNNING');
    const submits = join(sharedFolder(), 'submits');
    faults.loseSubmitAnswers(submits);
    const job = await ce.reaches(await ce.submit(shellJob('echo ran', BOTH_K20)), 'IDLE');
    open();
    await ce.finish(first);
    await expectRanOnce(job);
    expect(readFileSync(submits, 'utf8')).toBe('x\n');
  });

  it('adopts a job whose submit was in flight when the server was killed', async () => {
    const submits = join(sharedFolder(), 'submits');
    faults.delaySubmits(submits);
    const job = await ce.submit(shellJob('echo ran'));
    await eventually(() => expect(existsSync(submits)).toBe(true));
    await ce.stop('SIGKILL');
    await ce.start();
    await expectRanOnce(job);
    expect(readFileSync(submits, 'utf8')).toBe('x\n');
  });

  it('polls 10,000 jobs with as many commands as 10', async () => {
    const { adapter, runner, accounts } = await openBatchSystem(loadConfig(ce.configFile).config, () => {});
    onTestFinished(() => (accounts.close(), adapter.close?.()));
    Object.assign(runner.env, ce.env);
    const count = faults.counter(runner);
    // The server's own requests would be counted too.
    if (!lab.commands) {
      await ce.stop();
      onTestFinished(() => ce.start());
    }
    const commandsFor = async (length) => {
      const before = count();
      const jobs = Array.from({ length }, (_, i) => ({
        tag: `crema_0a1b2c3d_${i}_1`,
        account: ACCOUNT,
        batchId: String(5_000_000 + i),
        submitTime: Math.floor(Date.now() / 1000),
      }));
      expect([await adapter.poll(jobs), (await adapter.history(jobs)) ?? []]).toEqual([[], []]);
      return count() - before;
    };
    const few = await commandsFor(10);
    expect(few).toBeGreaterThan(0);
    expect(await commandsFor(10_000)).toBeLessThanOrEqual(few);
  });
}
