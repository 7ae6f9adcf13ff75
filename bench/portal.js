// What the portal asks of a server with 100,000 live jobs, on the site of scale.js. docs/performance.md has the method.
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { connect, request } from './arc/load.js';
import { check, median } from './report.js';
import { addLive } from './scale/fill.js';
import { startServer } from './scale/server.js';
import { makeSite } from './scale/site.js';
import { asStored, batchJobs } from './scale/work.js';

const JOBS = 100_000;
const ROUNDS = 21;
const MAX = { answerMs: 500, statusRatio: 3 };
const hasJobs = (count) => (page) => page.jobs.length === count;

/** A search that finds nothing has looked at every job. */
const QUESTIONS = [
  ['First page, with no search', '/jobs', hasJobs(100)],
  ['Counts by state', '/jobs/counts', ({ total }) => total === JOBS],
  ['Search: a common word', '/jobs?q=priority', hasJobs(100)],
  ['Search: no match', '/jobs?q=lysozyme', hasJobs(0)],
  ['Search: no match, with a digit', '/jobs?q=run-7', hasJobs(0)],
  ['Search: no match, not ASCII', `/jobs?q=${encodeURIComponent('Grüße')}`, hasJobs(0)],
  ['Counts of a search', '/jobs/counts?q=priority+gpu', ({ total }) => total > 0 && total < JOBS],
  ['The site', '/site', ({ nodes }) => nodes.total === 2000],
  ['Its nodes', '/site/nodes', ({ nodes }) => nodes.length === 2000],
  ['A year of history', '/site/history?range=year', ({ times }) => times.length === 366],
];

function get(path, isRight) {
  const read = (answer) => {
    if (!isRight(answer)) throw new Error(`${path} gave ${JSON.stringify(answer).slice(0, 300)}`);
  };
  return request({ method: 'GET', path: `/api/v1${path}`, status: 200, read });
}

async function medianMs(connection, asked, rounds) {
  const times = [];
  while (times.length < rounds) {
    const start = performance.now();
    await connection.send(asked);
    times.push(performance.now() - start);
  }
  return median(times);
}

const root = mkdtempSync('/tmp/crema-bench-');
chmodSync(root, 0o755);
let server;
try {
  const site = await makeSite(root);
  addLive(site.at('state'), JOBS);
  site.slurm.show(batchJobs(site), asStored);
  server = await startServer(site);
  const admin = await connect(site.admin);

  console.log(`${"An administrator's request".padEnd(32)}${'ms'.padStart(8)}${'× page'.padStart(8)}`);
  // In turn, so that a poll of the server falls on all alike.
  const samples = QUESTIONS.map(() => []);
  for (let round = 0; round < ROUNDS; round++)
    for (const [index, [, path, isRight]] of QUESTIONS.entries())
      samples[index].push(await medianMs(admin, get(path, isRight), 1));
  const times = samples.map(median);
  for (const [index, [name]] of QUESTIONS.entries()) {
    const figures = [times[index], times[index] / times[0]];
    console.log(name.padEnd(32) + figures.map((figure) => figure.toFixed(1).padStart(8)).join(''));
  }

  const [{ id }] = site.query('SELECT id FROM jobs LIMIT 1');
  const status = get(`/jobs/${id}`, (job) => job.id === id);
  const other = await connect(site.admin);
  const alone = await medianMs(other, status, 3000);
  let isSearching = true;
  const searches = (async () => {
    while (isSearching) await admin.send(get('/jobs?q=lysozyme', hasJobs(0)));
  })();
  const beside = await medianMs(other, status, 3000);
  isSearching = false;
  await searches;
  for (const { close } of [admin, other]) close();

  console.log();
  check(
    Math.max(...times) <= MAX.answerMs,
    `each within ${MAX.answerMs} ms: ${Math.max(...times).toFixed(0)} ms`,
  );
  check(
    beside <= MAX.statusRatio * alone,
    `a status beside constant searching within ${MAX.statusRatio} × its time alone: ${beside.toFixed(2)} and ${alone.toFixed(2)} ms`,
  );
  console.log(`The server's peak was ${server.peakMB().toFixed(0)} MB.`);
} finally {
  await server?.kill('SIGKILL');
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
}
