import { pino } from 'pino';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { EventService } from '../../ce-server/jobs/event-service.js';
import { sightingsOf } from '../../ce-server/jobs/listing.js';
import { Retention } from '../../ce-server/jobs/retention.js';
import { gridJobsOf } from '../../ce-server/publisher.js';
import { Database } from '../../ce-server/store/database.js';
import { Store } from '../../ce-server/store/store.js';
import { scratch } from '../support/scratch.js';

const store = new Store(Database.open(scratch()));
afterAll(() => store.db.close());

const [QUEUED, RUNNING] = [{ state: 'queued', reason: 'Priority' }, { state: 'running' }];
const [WAITS, RUNS] = [{ state: 'IDLE', reason: 'Priority' }, { state: 'RUNNING' }];
const proxy = (expiresAt) => ({ proxy: { delegationId: 'd', digest: 'x', expiresAt } });

/** What is on record of a job and of its attempt, and what the batch system lists. */
const UNEVENTFUL = {
  waits: [WAITS, proxy(2 ** 52), QUEUED],
  runs: [RUNS, { startedAt: 1, ...proxy(1) }, RUNNING],
  'is held': [{ state: 'HELD' }, {}, { state: 'held' }],
  'is in an unknown state': [WAITS, {}, { state: 'unknown' }],
};
const EVENTFUL = {
  starts: [{ state: 'IDLE' }, {}, RUNNING],
  'waits for another reason': [WAITS, {}, { ...QUEUED, reason: 'Resources' }],
  'is released': [{ ...WAITS, state: 'HELD' }, {}, QUEUED],
  ends: [RUNS, { startedAt: 1 }, { state: 'ended', cause: 'exited' }],
  vanishes: [WAITS, {}],
  'is back': [WAITS, { goneSince: 1 }, QUEUED],
  'has a twin': [WAITS, {}, QUEUED, { ...QUEUED, batchId: '2' }],
  'had no id': [WAITS, { phase: 'submitting', batchId: undefined }, QUEUED],
  'has reported': [RUNS, { startedAt: 1, result: { outcome: 'ran' } }, RUNNING],
  'is being cancelled': [{ ...WAITS, cancelRequested: true }, {}, QUEUED],
  'is over': [{ state: 'ABORTED', endedAt: 1 }, {}, QUEUED],
  'waits with an expired proxy': [WAITS, proxy(1), QUEUED],
};
const CASES = Object.entries({ ...UNEVENTFUL, ...EVENTFUL });
/** More than a page. */
const ENDED = 450;

function add(changes) {
  const fields = { owner: 'o', dn: '/CN=o', vo: null, account: 'a', name: null, queue: 'q', warnings: [] };
  const job = store.jobs.insert(
    { ...fields, idempotencyKey: null, requestHash: null },
    { resources: { nodes: 1 } },
  );
  return store.jobs.update(job, changes);
}

beforeAll(() =>
  store.db.write(() => {
    const usual = { number: 1, account: 'a', phase: 'submitted', batchId: '1', intendedAt: 1 };
    for (const [tag, [job, attempt]] of CASES)
      store.attempts.save({ ...usual, job: add(job).seq, tag, ...attempt });
    for (let i = 0; i < ENDED; i += 3) {
      const job = add({ state: 'DONE-FAILED', endedAt: 1 }).seq;
      for (const number of [1, 2, 3])
        store.attempts.save({ ...usual, job, number, tag: `${job} ${number}`, phase: 'ended' });
    }
  }),
);

it('picks out of a poll exactly the attempts that need something done', async () => {
  const listed = CASES.flatMap(([tag, [, , ...found]]) =>
    found.map((job) => ({ tag, batchId: '1', ...job })),
  );
  const sightings = await sightingsOf(store, { poll: async () => listed }, [...store.attempts.outlines()]);
  expect(sightings.map(({ outline }) => outline.tag).sort()).toEqual(Object.keys(EVENTFUL).sort());
});

it("gives each attempt to be sealed once, when a page ends among one job's", () => {
  const tags = [...store.attempts.awaitingSeal()].map(({ tag }) => tag);
  expect([tags.length, new Set(tags).size]).toEqual([ENDED, ENDED]);
});

it('reads no table that grows with the jobs from end to end, in any poll or sweep', async () => {
  const { db, jobs, attempts, leases, events } = store;
  const prepared = vi.spyOn(db, 'sql');
  const pages = [attempts.outlines(), attempts.awaitingSeal(), jobs.awaitingSubmit(), jobs.purged(1, 9)];
  for (const each of [...pages, store.liveAttemptsOf('o'), gridJobsOf(db)]) Array.from(each);
  jobs.expired(5, 5, 9);
  jobs.cohorts.withPurgedJobs();
  jobs.cohorts.hasJobs('a');
  leases.jobsOf({ owner: 'o', id: 'l' }, 9);
  for (const scope of ['all', { owner: 'o' }, { job: 1 }]) events.after(0, scope, 9);
  await db.write(() => jobs.tidy());
  const statements = new Set(prepared.mock.calls.map(([sql]) => sql));
  prepared.mockRestore();

  const steps = [...statements].flatMap((sql) =>
    db.sql(`EXPLAIN QUERY PLAN ${sql.replace(/\?|:\w+/g, '1')}`).all(),
  );
  const scanned = steps.flatMap(({ detail }) => /^SCAN (\w+)/.exec(detail)?.[1] ?? []);
  expect(new Set(scanned)).toEqual(new Set(['cohorts', 'json_each', 'states']));
});

it('finds the few events of a span of time among many others', async () => {
  const job = store.jobs.bySeq(1);
  const wanted = [0, 2100, 2101, 4999];
  await store.db.write(() => {
    for (let i = 0; i < 5000; i++)
      store.events.append({ ...job, updatedAt: wanted.includes(i) ? 50 : i % 2 ? 49 : 51 });
  });
  for (const isAdmin of [true, false]) {
    const pages = [
      ...new EventService(store).search({ isAdmin, identity: { owner: 'o' } }, { since: 50, until: 51 }, 9),
    ];
    expect(pages.flat().map(({ seq }) => seq - 1)).toEqual(wanted);
    expect(pages.length).toBeLessThan(10);
  }
});

it('sweeps away the delegations that expired long ago, but for one that a live job has', async () => {
  const { db, delegations } = store;
  await db.write(() => {
    for (const [owner, id, expiresAt] of [
      ['o', 'd', 1],
      ['o', 'old', 1],
      ['o', 'recent', Date.now()],
      ['p', 'd', 1],
    ])
      delegations.save({ owner, id, expiresAt, proxy: '', fqans: [] });
  });
  const ages = { jobDays: 1e6, unstartedDays: 1e6, usageDays: 1e6 };
  const retention = new Retention(
    { store, log: pino({ level: 'silent' }) },
    { schedule: '* * * * * *', ...ages },
  );
  retention.start();
  onTestFinished(() => retention.stop());
  const left = () => ['o', 'p'].map((owner) => delegations.list(owner).map(({ id }) => id));
  await expect.poll(left, { timeout: 20_000 }).toEqual([['d', 'recent'], []]);
});
