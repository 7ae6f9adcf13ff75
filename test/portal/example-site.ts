// A CE with something to show on every page. Its jobs run on a real Slurm, which tells of example-data.ts's nodes.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { SiteSamples } from '../../ce-server/store/site-samples.js';
import { createThrowawayPki } from '../../security/throwaway.js';
import { ACCOUNT, eventually, shims } from '../support/ce.js';
import { PublishingCe } from '../support/publishing.js';
import { scratch } from '../support/scratch.js';
import { useSlurm } from '../support/slurm.js';
import { dag, nodesOf, sweep, WORKFLOWS } from '../support/workflows.js';
import { samples, SLURM, usage } from './example-data.js';

const USERS = {
  ada: { name: 'Demo Admin', fqans: ['/ops'] },
  alice: { name: 'Demo User', fqans: ['/bio.example.org'] },
  bob: { name: 'Demo Robot', fqans: ['/ml.example.org'] },
};

const MD = `echo "Reading lysozyme.tpr: 33,876 atoms, on GPU $CUDA_VISIBLE_DEVICES"
echo; echo "    Step   Time (ps)   Potential   Temperature"
for step in 1 2 3 4 5 6 7 8 9; do printf '%8d %11d %11d %13s\\n' \${step}0000 $((step * 20)) $((-561204 - step * step * 37)) 300.$((step * 7 % 10)); done
echo frames >md.xtc; seq 9000 >md.edr; sleep "$1"`;

const md = (name, gpus, seconds) => `[
  JobName       = "${name}";
  Executable    = "md.sh";
  Arguments     = "${seconds}";
  InputSandbox  = {"md.sh"};
  StdOutput     = "md.log";
  OutputSandbox = {"md.log", "md.xtc", "md.edr"};
  GPUNumber     = ${gpus};
  GPUModel      = "A100";
  MaxWallTime   = 7200;
]`;

function slurmShims() {
  const dir = scratch();
  for (const [name, lines] of Object.entries(SLURM)) writeFileSync(join(dir, name), `${lines.join('\n')}\n`);
  const shim = (pattern, file) =>
    `case "$*" in ${pattern}) exec cat ${dir}/${file} ;; esac; PATH=\${PATH#*:} exec "\${0##*/}" "$@"`;
  return shims({
    sinfo: shim('*GresUsed*', 'nodes'),
    scontrol: shim('*"show partition"', 'partitions'),
    squeue: shim('*Format=Partition*', 'jobs'),
  });
}

async function submitJobs(ce) {
  const simulate = (user, ...job) =>
    ce.submit(md(...job), { user, files: { 'md.sh': `#!/bin/sh\n${MD}\n` } });
  const done = await simulate('alice', 'lysozyme equilibration', 2, 1);
  const failed = await ce.submit('JobName = "refine map"; Executable = "/opt/relion/bin/refine";');
  await ce.record(done, 90_000);
  const running = await simulate('alice', 'lysozyme production', 4, 900);
  await ce.reaches(running, 'REALLY-RUNNING', 90_000);
  const waiting = await simulate('bob', 'fine-tune, fold 3', 2, 900);
  const steps = { fetch: 'true', prepare: 'true', dock_1: 'true', dock_2: 'sleep 900', dock_3: 'exit 2' };
  const scores = Array.from({ length: 12 }, (_, index) => `score_${index}`);
  const graph = await ce.submit(
    dag(
      { ...steps, ...Object.fromEntries([...scores, 'rank', 'report'].map((name) => [name, 'true'])) },
      `{fetch, prepare}, {prepare, {dock_1, dock_2, dock_3}}, {{dock_1, dock_2}, {${scores}}}, {{${scores}}, rank}, {{rank, prepare}, report}`,
      'JobName = "virtual screening";',
    ),
  );
  const scan = await ce.submit(
    sweep(
      400,
      'test _PARAM_ -lt 9 || sleep 900; test _PARAM_ != 4',
      'JobName = "learning-rate scan"; Max_Running_Nodes = 4;',
    ),
    { user: 'bob' },
  );
  await eventually(async () => {
    expect((await nodesOf(ce, graph)).dock_3.exitCode).toBe(2);
    expect((await ce.client('ada').status(scan.id)).workflow.nodes.succeeded).toBe(8);
  }, 120_000);

  // The lab's GPUs are only declared, so nothing has measured them.
  const gpus = { type: 'GPU', model: 'A100', count: 2, allocatedSeconds: 5400 };
  const use = { source: 'epilog', devices: 2, busySeconds: 4640, peakMemoryMiB: 11_800, energyJoules: 1.3e6 };
  const measure = "UPDATE usage SET record = json_set(record, '$.accelerators', json(?)) WHERE id = ?";
  const [{ id }] = ce.usageOf(done);
  await ce.withDatabase((db) => db.write(() => db.sql(measure).run(JSON.stringify([{ ...gpus, use }]), id)));
  return { done, failed, running, waiting, graph, scan };
}

/** Gives the CE, and its `jobs` by name once the suite has started. */
export function useExampleSite() {
  const slurm = useSlurm();
  const [ce, jobs] = [new PublishingCe(), {}];
  beforeAll(async () => {
    const made = await createThrowawayPki(join(scratch(), 'pki'), {
      users: Object.values(USERS),
      hours: 24 * 200,
    });
    const users = Object.fromEntries(Object.keys(USERS).map((key, index) => [key, made.users[index]]));
    mkdirSync(ce.spool);
    await ce.configure({
      pki: { ...made, users },
      mapfile: () => made.users.map(({ dn }) => `"${dn}" ${ACCOUNT}\n`).join(''),
      env: { ...slurm.env, PATH: slurmShims() },
      config: {
        site: { name: 'EXAMPLE-SITE' },
        lrms: { type: 'slurm', pollSeconds: 1 },
        ldap: { refreshSeconds: 30 },
        workflows: WORKFLOWS,
        accounting: { publish: { spool: 'spool' } },
      },
    });
    const now = Math.floor(Date.now() / 1000);
    await ce.seal(usage(now));
    await ce.withDatabase((db) =>
      db.write(() => samples(now).forEach((each) => new SiteSamples(db).add(...each))),
    );
    await ce.start();
    const ban = { name: '/DC=org/DC=example/OU=Robots/CN=Retired factory', reason: 'Its key was copied' };
    await ce.http('POST', '/admin/bans', { user: 'ada', json: ban });
    Object.assign(jobs, await submitJobs(ce));
  }, 400_000);
  afterAll(() => ce.dispose());
  return { ce, jobs };
}
