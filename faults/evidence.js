// What happened, by the payloads' ledger, Slurm's completion log, /proc and the disks; and what the CE made of it.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { processes } from './processes.js';
import { eventually } from './waiting.js';

const linesOf = (file) => readFileSync(file, 'utf8').split('\n').filter(Boolean);

/** One for each time that a payload began, with what else it noted. */
function runsOf(ledger) {
  const [runs, latest] = [[], new Map()];
  for (const line of linesOf(ledger)) {
    const [key, id, attempt, batchId, note] = line.split(' ');
    if (note === 'began') {
      runs.push({ key, id, attempt: Number(attempt), batchId, notes: [] });
      latest.set(`${id} ${batchId}`, runs.at(-1));
    } else latest.get(`${id} ${batchId}`).notes.push(note);
  }
  return runs;
}

function completionsOf(log) {
  return linesOf(log).map((line) => {
    const field = (name) => new RegExp(`(?:^| )${name}=(\\S*)`).exec(line)[1];
    const [startTime, endTime] = ['StartTime', 'EndTime'].map((name) => Date.parse(`${field(name)}Z`) / 1000);
    return { batchId: field('JobId'), name: field('Name'), state: field('JobState'), startTime, endTime };
  });
}

/** The batch ids that a controller gave out again, having forgotten their jobs in a crash. */
function reusedIdsOf(log) {
  const ids = linesOf(log).flatMap((line) => /_submit_batch_job: JobId=(\d+)/.exec(line)?.[1] ?? []);
  const seen = new Set();
  return ids.filter((id) => seen.has(id) || !seen.add(id));
}

async function recordsOf(admin) {
  const records = [];
  for (let page = { hasMore: true }; page.hasMore; records.push(...page.records))
    page = await admin.usageRecords({ cursor: page.next });
  return records;
}

function inStore({ path }, sql) {
  const db = new Sqlite(path('state/crema.db'), { readonly: true });
  try {
    return db.prepare(sql).pluck().all();
  } finally {
    db.close();
  }
}

/** What is still there of jobs that have all been purged. */
export async function remainsOf(site) {
  const { path, slurm } = site;
  const folders = readdirSync(path('sandboxes')).flatMap((account) =>
    readdirSync(path('sandboxes', account)).map((name) => `folder ${account}/${name}`),
  );
  const queued = await slurm.run('squeue', '--noheader', '--format=batch job %i %j %T');
  return [
    ...folders,
    ...queued.split('\n').filter(Boolean),
    ...inStore(site, `SELECT 'stored job ' || id || ' ' || state FROM jobs`),
    ...inStore(site, `SELECT 'unsealed usage record ' || id FROM pending_usage`),
  ];
}

function strays({ slurm }) {
  const daemons = ['munged', 'slurmctld', 'slurmd-k20', 'slurmd-a100', 'slurmd-phi'].map(slurm.pidOf);
  return processes()
    .filter(({ pid }) => ![1, process.pid, ...daemons].includes(pid))
    .filter(({ command }) => !command.endsWith(': slurmscriptd'))
    .map(({ pid, command }) => `process ${pid} ${command.slice(0, 200)}`);
}

/** Lets the CE finish its work, and stops it. */
export async function gather({ site, stories, strikes }) {
  const { path, server } = site;
  await server.serving();
  // A job that is stuck has had its time.
  if (stories.every(({ error }) => !error))
    await eventually(async () => (await remainsOf(site)).length === 0, 500);
  const [remains, records] = [await remainsOf(site), await recordsOf(site.admin)];
  const exitCode = await server.stop();
  if (remains.length === 0) await eventually(() => strays(site).length === 0, 500);
  const evidence = {
    stories,
    faults: strikes.history,
    runs: runsOf(path('ledger')),
    completions: completionsOf(path('slurm/log/jobcomp.txt')),
    reusedIds: reusedIdsOf(path('slurm/log/slurmctld.log')),
    records,
    leftovers: [...remains, ...strays(site)],
    deaths: server.deaths,
    errors: linesOf(path('crema.log')).filter((line) => /"level":[56]0|cannot go from/.test(line)),
    exitCode,
    integrity: inStore(site, 'PRAGMA integrity_check').join(),
  };
  writeFileSync(path('evidence.json'), JSON.stringify(evidence));
  return evidence;
}
