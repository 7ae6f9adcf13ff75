import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Database } from '../../ce-server/store/database.js';
import { countJobs, findJobs } from '../../ce-server/store/job-search.js';
import { Store } from '../../ce-server/store/store.js';
import { scratch } from '../support/scratch.js';

const store = new Store(Database.open(scratch()));
afterAll(() => store.db.close());

/** With all that LIKE, GLOB and SQL give a meaning. */
const text = (maxLength) =>
  fc.string({ unit: fc.constantFrom(...`xXéÉжЖ%_\\*?[]^-'😀`), minLength: 1, maxLength });
/** Newest first. */
let all;

beforeAll(async () => {
  const fields = fc.record({ name: fc.option(text(8)), dn: text(3), owner: fc.constantFrom('a', 'b') });
  const rest = { vo: null, queue: 'q', account: 'a', warnings: [], idempotencyKey: null, requestHash: null };
  all = await store.db.write(() =>
    fc
      .sample(fields, { seed: 3, numRuns: 400 })
      .map((own, i) => {
        const job = store.jobs.insert({ ...own, ...rest }, { resources: { nodes: 1 } });
        return store.jobs.update(job, {
          state: i % 3 ? 'IDLE' : 'HELD',
          reason: i % 7 ? null : 'Xé',
          purged: i % 10 === 0,
        });
      })
      .reverse(),
  );
});

it('finds and counts what a look at every job would, in any case and with no character special', () => {
  const searches = fc.record({
    words: fc.array(text(2), { maxLength: 2 }),
    owner: fc.constantFrom('a', undefined),
  });
  const isRight = (search) => {
    const holds = ({ name, dn, reason }, word) =>
      [name, dn, reason].some((each) => each?.toLowerCase().includes(word.toLowerCase()));
    const expected = all.filter(
      (job) =>
        !job.purged &&
        job.owner === (search.owner ?? job.owner) &&
        search.words.every((word) => holds(job, word)),
    );
    expect(findJobs(store.db, search, 20)).toEqual(expected.slice(0, 20).map(({ seq }) => seq));
    expect(countJobs(store.db, search).HELD).toBe(expected.filter(({ state }) => state === 'HELD').length);
  };
  fc.assert(fc.property(searches, isRight), { seed: 3, numRuns: 400 });
});

it('finds a job by the whole of a batch id', async () => {
  const { seq } = all[1];
  await store.db.write(() =>
    store.db.sql("INSERT INTO attempts VALUES (?, 1, 't', 'ended', '4711.pbs', '{}')").run(seq),
  );
  expect([['4711.pbs'], ['11.pbs']].map((words) => findJobs(store.db, { words }, 5))).toEqual([[seq], []]);
});
