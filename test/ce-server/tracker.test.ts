// The tracker, with the real life cycle and store, where a batch system has forgotten a job, has twins of it, or is slow.
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Catalogue } from '../../accelerators/catalogue.js';
import { Addresses } from '../../ce-server/addresses.js';
import { Lifecycle } from '../../ce-server/jobs/lifecycle.js';
import { Tracker } from '../../ce-server/jobs/tracker.js';
import { Database } from '../../ce-server/store/database.js';
import { Store } from '../../ce-server/store/store.js';
import { scratch } from '../support/scratch.js';

const nothing = async () => undefined;

/** A job whose attempt is on record as batch job 7. */
async function submitted(more) {
  const [store, log] = [new Store(Database.open(scratch())), pino({ level: 'silent' })];
  const site = {
    site: 'S',
    addresses: new Addresses('ce', 1, 'slurm'),
    catalogue: new Catalogue(),
    cluster: {},
  };
  const lifecycle = new Lifecycle(store, site, log);
  const fields = { owner: 'o', dn: '/CN=o', vo: null, account: 'a', name: null, queue: 'q', warnings: [] };
  const job = await lifecycle.register(
    { ...fields, idempotencyKey: null, requestHash: null },
    { spec: {}, resources: { nodes: 1, cpus: 1, wholeNodes: false } },
    true,
  );
  const attempt = { job: job.seq, number: 1, tag: 't', account: 'a', phase: 'submitting' };
  await lifecycle.intend(job, { ...attempt, intendedAt: Date.now(), settledAt: 0, ...more });
  await lifecycle.submitted('t', '7');

  /** Until the batch system has let go of the attempt. Gives its usage record. */
  async function follow({ claim, poll = () => [], cancel, first = nothing }) {
    const tracker = new Tracker({
      ...{ store, lifecycle, log, pollMs: 5, lostAfterMs: 0, patienceMs: 600_000 },
      nodes: { sharedFileSystem: true },
      adapter: { poll: async () => poll(), history: nothing, cancel },
      folders: {
        result: nothing,
        head: nothing,
        removeSecrets: nothing,
        claim: async (_, __, as) => claim(as),
      },
      submitter: { has: () => false },
      sealer: { ticker: { hurry() {} } },
    });
    onTestFinished(() => (tracker.ticker.stop(), store.db.close()));
    await Promise.all([first(tracker), tracker.ticker.start()]);
    await expect.poll(() => store.attempts.byTag('t').phase, { timeout: 20_000, interval: 5 }).toBe('ended');
    return store.usage.latestOf(job);
  }
  return { lifecycle, follow, status: () => store.jobs.bySeq(job.seq) };
}

describe('a job that is lost', () => {
  it('has its claim taken first, so that a late twin cannot run unaccounted', async () => {
    const { follow, status } = await submitted();
    let takenIn;
    expect(await follow({ claim: (as) => (as && (takenIn ??= status().state), as) })).toBeUndefined();
    expect([takenIn, status().state]).toEqual(['IDLE', 'DONE-FAILED']);
  });

  it("is accounted for if it ran, though its account's worker dies as the claim is read", async () => {
    const { follow, status } = await submitted();
    let asked = 0;
    const claim = () => (asked++ === 0 ? Promise.reject(new Error('its worker ended')) : '7');
    expect(await follow({ claim })).toMatchObject({ batchId: '7', estimated: true });
    expect(status().state).toBe('DONE-FAILED');
  });
});

describe('a cancel that a poll overtakes', () => {
  it.each([
    ['is sent once', 0],
    ['is sent again if it fails', 1],
  ])('%s', async (_, failures) => {
    const { lifecycle, follow, status } = await submitted();
    const [job, ref] = [await lifecycle.requestCancel(status()), { tag: 't', account: 'a', batchId: '7' }];
    let sent = 0;
    await follow({
      first: (tracker) => tracker.cancel(job, ref).catch(nothing),
      claim: (as) => as,
      poll: () => (status().state === 'CANCELLED' ? [] : [{ ...ref, state: 'running' }]),
      async cancel() {
        const fails = sent++ < failures;
        await sleep(100);
        if (fails) throw new Error('the controller is away');
      },
    });
    expect([sent, status().state]).toEqual([failures + 1, 'CANCELLED']);
  });
});

describe('of the twins that a repeated submit leaves', () => {
  const twins = () => submitted({ repeatedAt: Date.now() });
  const times = { startTime: 1000, endTime: 1100 };
  const result = { outcome: 'ran', exitCode: 0, batchId: '8', warnings: [], cpuSeconds: 0, ...times };
  const listed = (batchId, state) => ({ tag: 't', account: 'a', batchId, state });
  const ended = (batchId, wallSeconds) => ({
    ...listed(batchId, 'ended'),
    cause: 'exited',
    usage: { ...times, wallSeconds, cpus: 1, nodes: ['n'] },
  });

  it('the one that reports is the one that its user is told of', async () => {
    const { lifecycle, status } = await twins();
    await lifecycle.reported('t', result);
    expect(status()).toMatchObject({ state: 'DONE-OK', batchId: '8' });
  });

  it.each(['before', 'while'])(
    'that one is charged, though it is purged with its claim %s a poll looks for that',
    async (when) => {
      const { lifecycle, follow } = await twins();
      if (when === 'before') await lifecycle.reported('t', result);
      let late = listed('9', 'queued');
      const record = await follow({
        claim: () => lifecycle.reported('t', result),
        poll: () => [ended('7', 1), ended('8', 100), late],
        cancel: async ({ batchId }) => (late = ended(batchId, 1)),
      });
      expect(record).toMatchObject({ batchId: '8', wallSeconds: 100 });
    },
  );

  it('one that claims the attempt just as it is given up is followed', async () => {
    const { follow } = await twins();
    let winner;
    const record = await follow({
      claim: (as) => (as ? (winner = '8') : winner),
      poll: () => [ended('7', 1), ...(winner ? [ended(winner, 100)] : [])],
    });
    expect(record).toMatchObject({ batchId: '8', wallSeconds: 100 });
  });
});
