// How long a new server takes to accept a sweep of 10,000, beside the same jobs in bulk submissions.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createDemoSite } from '../dist/cli/demo/site.js';
import { findCredentials } from '../dist/client/credentials.js';
import { Transport } from '../dist/client/transport.js';
import { readTrustedCas } from '../dist/security/credential.js';
import { until } from './arc/until.js';
import { CREMA } from './command.js';
import { check, median } from './report.js';

const [SIZE, BULK, ROUNDS, TARGET_SECONDS] = [10_000, 1000, 5, 2];

const job = (
  value,
) => `Executable = "run.sh"; Arguments = "--seed ${value}"; InputSandbox = {"run.sh"}; GPUNumber = 1;
  StdOutput = "out-${value}.txt"; StdError = "err.txt"; OutputSandbox = {"out-${value}.txt", "err.txt"};`;
const SWEEP = `JobType = "Parametric"; Parameters = ${SIZE}; ${job('_PARAM_')}`;

/** Each gives the number of jobs that were accepted. Only the command uploads, and so starts them. */
const WAYS = {
  async 'A sweep, by POST /api/v1/jobs'({ api }) {
    return (await api.json({ method: 'POST', path: '/jobs', json: { jdl: SWEEP } })).workflow.nodes.total;
  },
  async 'A sweep, by crema submit, with delegation, upload and start'({ site }) {
    writeFileSync(join(site.dir, 'sweep.jdl'), SWEEP);
    writeFileSync(join(site.dir, 'run.sh'), '#!/bin/sh\n');
    const env = { X509_USER_PROXY: site.user.proxy, X509_CERT_DIR: site.certDir, CREMA_CE: site.ce };
    const { stdout } = await promisify(execFile)(process.execPath, [CREMA, 'submit', '--json', 'sweep.jdl'], {
      cwd: site.dir,
      env,
    });
    return JSON.parse(stdout).workflow.nodes.total;
  },
  async 'Single jobs, by POST /api/v1/jobs/bulk'({ api }) {
    let accepted = 0;
    for (let first = 0; first < SIZE; first += BULK) {
      const jobs = Array.from({ length: BULK }, (_, index) => ({ jdl: job(first + index) }));
      accepted += (await api.json({ method: 'POST', path: '/jobs/bulk', json: { jobs } })).jobs.filter(
        ({ id }) => id,
      ).length;
    }
    return accepted;
  },
};

/** Gives the seconds that it took, and the longest that another request waited meanwhile. */
async function measure(way) {
  const site = await createDemoSite(undefined, false);
  const server = spawn(process.execPath, [CREMA, 'serve', '-c', site.configFile], { stdio: 'ignore' });
  const connect = () =>
    new Transport(
      `https://${site.ce}`,
      findCredentials({ proxyFile: site.user.proxy }),
      readTrustedCas(site.certDir),
    );
  const [api, other] = [connect(), connect()];
  const ask = () => other.json({ path: '/whoami' });
  try {
    await until('the server', () => ask().catch(() => false), 50);
    let [isDone, waitedMs] = [false, 0];
    const asking = (async () => {
      for (; !isDone; await sleep(20)) {
        const askedAt = performance.now();
        await ask();
        waitedMs = Math.max(waitedMs, performance.now() - askedAt);
      }
    })();
    const startedAt = performance.now();
    const accepted = await way({ site, api }).finally(() => (isDone = true));
    const seconds = (performance.now() - startedAt) / 1000;
    await asking;
    if (accepted !== SIZE) throw new Error(`only ${accepted} jobs were accepted`);
    return { seconds, waitedMs };
  } finally {
    for (const each of [api, other]) each.close();
    server.kill();
    await once(server, 'exit');
    site.remove();
  }
}

const rows = Object.entries(WAYS).map(([name, way]) => ({ name, way, rounds: [] }));
for (let round = 0; round < ROUNDS; round++) for (const row of rows) row.rounds.push(await measure(row.way));
const figure = ({ rounds }, key) => median(rounds.map((round) => round[key]));
for (const row of rows) {
  const [seconds, peer] = [figure(row, 'seconds'), figure(rows.at(-1), 'seconds')];
  const text = `${row.name}: ${seconds.toFixed(2)} s, ${(seconds / peer).toFixed(2)} × bulk; another request waited up to ${figure(row, 'waitedMs').toFixed(0)} ms`;
  if (row === rows.at(-1)) console.log(`        ${text}`);
  else check(seconds < TARGET_SECONDS, `${text} (target: ${TARGET_SECONDS} s)`);
}
