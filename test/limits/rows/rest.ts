import { join } from 'node:path';
import Database from 'better-sqlite3';
import { reportOf } from '../../../accounting/report.js';
import { totalsOf } from '../../../accounting/totals.js';
import { GiB, KiB, MiB } from '../../../base/units.js';
import { ownerOf, parseDn } from '../../../security/dn.js';
import { record } from '../../accounting/records.js';
import { gate, shellJob } from '../../support/ce.js';
import { ACCEPTED, JOB, newCertificate, outcomeOf } from '../rig.js';

/** The first refusal of so many requests, of which the last goes alone. */
export async function firstRefusal(count, ask) {
  const outcomes = await Promise.all(Array.from({ length: count - 1 }, (_, index) => ask(index)));
  const early = outcomes.find((outcome) => outcome !== ACCEPTED);
  if (early) throw new Error(`refused before the last: ${early}`);
  return ask(count - 1);
}

/** `make` gives the query for an amount. */
const query = (what, most, make) => ({
  what,
  most,
  past: '`invalid-input`',
  refusal: new RegExp(`^400 .*${most}`),
  attempt: async (n, { ce }) => {
    const { status, text } = await ce.http('GET', make(n), { user: 'ada' });
    return status === 200 ? ACCEPTED : `${status} ${text}`;
  },
});

export const REST = [
  {
    what: 'A JSON body',
    most: 16 * MiB,
    unit: 'bytes',
    past: '`too-large`',
    refusal: /^413 .*16 MiB/,
    attempt: (n, { user }) => user.try('POST', '/jobs', JSON.stringify(JOB).padEnd(n)),
  },
  {
    what: 'Values in a JSON body',
    most: 10_000,
    past: '`too-large`',
    refusal: /^413 .*10000 values/,
    // Of keys that repeat, the last counts.
    attempt: (n, { user }) =>
      user.try('POST', '/jobs', `{${'"jdl":"",'.repeat(n - 2)}${JSON.stringify(JOB).slice(1)}`),
  },
  {
    what: 'Jobs in a bulk submission',
    most: 1000,
    past: '`too-large`; none is made',
    refusal: /^413 .*1000/,
    attempt: (n, { user }) => user.try('POST', '/jobs/bulk', { jobs: Array(n).fill(JOB) }),
  },
  {
    what: 'An `Idempotency-Key`',
    most: 200,
    unit: 'characters',
    past: '`invalid-input`',
    refusal: /^400 .*200 printable/,
    attempt: (n, { user }) =>
      user.try('POST', '/jobs', JOB, { headers: { 'Idempotency-Key': 'k'.repeat(n) } }),
  },
  query('Jobs in a page', 1000, (n) => `/jobs?limit=${n}`),
  query('Words in a search', 8, (n) => `/jobs?q=${'a+'.repeat(n)}`),
  query('Characters in a search', 500, (n) => `/jobs?q=${'a'.repeat(n)}`),
  {
    what: "A user's portal sign-ins and unused links",
    most: 32,
    past: '`conflict`',
    refusal: /^409 .*32 sign-ins/,
    attempt(n, rig) {
      const user = rig.newUser();
      return firstRefusal(n, () => user.try('POST', '/portal/links'));
    },
  },
  {
    what: 'The body of a sign-in',
    most: KiB,
    unit: 'bytes',
    past: '`too-large`',
    refusal: /^413 .*1 KiB/,
    async attempt(n, { user }) {
      const [, link] = JSON.parse((await user.ask('POST', '/portal/links')).text).url.split('link=');
      return user.try('POST', '/portal/sign-in', JSON.stringify({ link }).padEnd(n));
    },
  },
  query('Usage records in a page', 1000, (n) => `/usage/records?limit=${n}`),
  query('Idle jobs in a usage report', 10_000, (n) => `/usage?idle=${n}`),
  {
    what: 'Rows in a usage report',
    most: 50_000,
    past: '`too-large`',
    refusal: /^too-large .*50000 rows/,
    isSlow: true,
    attempt(n) {
      const [totals] = totalsOf(record());
      const queues = Array.from({ length: n }, (_, index) => ({
        ...totals,
        kind: { ...totals.kind, queue: `q${index}` },
      }));
      return outcomeOf(() => reportOf(queues, ['queue'], []));
    },
  },
  {
    what: "A delegation's id",
    most: 255,
    unit: 'characters',
    past: '`invalid-input`',
    refusal: /^400 .*255/,
    attempt: (n, { user }) => user.try('POST', '/delegations', { id: 'd'.repeat(n) }),
  },
  {
    what: "A user's delegations that are not signed yet",
    most: 20,
    past: '`unavailable`',
    refusal: /20 unfinished delegations/,
    isSlow: true,
    attempt(n, rig) {
      const user = rig.newUser();
      return firstRefusal(n, (index) => user.try('POST', '/delegations', { id: `d${index}` }));
    },
  },
  {
    what: "A user's delegations",
    most: 10_000,
    past: '`too-large`',
    refusal: /^413 .*10000 delegations/,
    // The others are put in the store: each would cost an RSA key.
    attempt(n, rig) {
      const certificate = newCertificate();
      const store = new Database(join(rig.ce.stateDir, 'crema.db'), { timeout: 60_000 });
      store
        .prepare(`INSERT INTO delegations SELECT ?, 'd' || key, '', '[]', ? FROM json_each(?)`)
        .run(ownerOf(parseDn(certificate.dn)), Date.now() + 3_600_000, JSON.stringify(Array(n - 1).fill(0)));
      store.close();
      return rig.newUser(certificate).try('POST', '/delegations', { id: 'last' });
    },
  },
];

const SMALL_QUOTA = {
  key: 'sandbox.quotaMiB',
  most: 20 * GiB,
  unit: 'bytes',
  config: { sandbox: { quotaMiB: 1 } },
  tried: MiB,
  isSlow: true,
};
const OUTPUT_LOST = 'The job is `DONE-FAILED`, and what fits is kept';

async function running({ ce }, script) {
  const { id } = await ce.submit(shellJob(script, 'OutputSandbox = "f*";'));
  const { state, reason } = await ce.client().wait(id);
  const listed = await ce.http('GET', `/jobs/${id}/output`);
  if (listed.status !== 200) throw new Error(listed.text);
  return state === 'DONE-OK' ? ACCEPTED : `${state} ${reason}`;
}

/** The first attempt leaves the limit used up. */
const liveJobs = (jdl) => ({
  tried: 2,
  isSlow: true,
  async attempt(n, { user }) {
    const { jobs } = JSON.parse((await user.ask('GET', '/jobs')).text);
    return firstRefusal(n - jobs.length, () => user.try('POST', '/jobs', { ...JOB, jdl }));
  },
});

export const JOBS = [
  {
    what: '[Live jobs](policy.md#limits) on the CE',
    most: 1_000_000,
    key: 'limits.jobs',
    past: '`not-accepting`',
    refusal: /^503 .*limit of 2 live jobs/,
    config: { limits: { jobs: 2 } },
    ...liveJobs(JOB.jdl),
  },
  {
    what: "A user's live jobs",
    key: 'limits.perUser.jobs',
    past: '`limit-reached`',
    refusal: /^429 .*allows you 2/,
    config: { limits: { perUser: { jobs: 2 } } },
    ...liveJobs(JOB.jdl),
  },
  {
    what: "GPUs in a user's live jobs",
    key: 'limits.perUser.gpus',
    past: '`limit-reached`',
    refusal: /^429 .*allows you 2/,
    config: { limits: { perUser: { gpus: 2 } } },
    ...liveJobs(`${JOB.jdl} GPUNumber = 1;`),
  },
  {
    what: "A job wrapper's report",
    most: 64 * KiB,
    unit: 'bytes',
    past: '`too-large`',
    refusal: /^413 .*64 KiB/,
    isSlow: true,
    async attempt(n, { ce, user }) {
      const { wait, open } = gate();
      const job = await ce.submit(shellJob(`echo $CREMA_MARK; cat ../callback; ${wait}`));
      await ce.prints(job, 'Bearer');
      const [, tag, Authorization] = /^(\w+):.*(Bearer [\w-]+)/s.exec(await ce.stdout(job));
      const report = 'outcome=started\nbatch=1\n'.padEnd(n);
      return user
        .try('POST', `/attempts/${tag}/report`, report, { headers: { Authorization } })
        .finally(open);
    },
  },
  {
    what: 'An input sandbox',
    ...SMALL_QUOTA,
    past: '`too-large`',
    refusal: /^413 .*quota of 1 MiB/,
    async attempt(n, { user }) {
      const id = await user.register(`${JOB.jdl} InputSandbox = "f*";`);
      return firstRefusal(2, (index) =>
        user.try('PUT', `/jobs/${id}/input/f${index}`, Buffer.alloc(index ? n - KiB : KiB)),
      );
    },
  },
  {
    what: 'Files in an input sandbox',
    most: 1000,
    past: '`too-large`',
    refusal: /^413 .*1000 files/,
    isSlow: true,
    async attempt(n, { user }) {
      const id = await user.register(`${JOB.jdl} InputSandbox = "f*";`);
      return firstRefusal(n, (index) => user.try('PUT', `/jobs/${id}/input/f${index}`, 'x'));
    },
  },
  {
    what: 'An output sandbox',
    ...SMALL_QUOTA,
    past: OUTPUT_LOST,
    refusal: /^DONE-FAILED .*quota/,
    attempt: (n, rig) => running(rig, `head -c ${n} /dev/zero >f`),
  },
  {
    what: 'Files in an output sandbox',
    most: 10_000,
    past: OUTPUT_LOST,
    refusal: /^DONE-FAILED .*10000/,
    isSlow: true,
    attempt: (n, rig) => running(rig, `seq -f f%g ${n} | xargs touch`),
  },
];
