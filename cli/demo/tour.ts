import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { discoverGpus } from '../../accelerators/nvidia-smi/discover.js';
import type { Allocation, UsageRecord } from '../../accounting/record.js';
import { CremaError } from '../../base/errors.js';
import { PACKAGE_DIR } from '../../base/package.js';
import { formatBytes } from '../../base/units.js';
import { loadConfig } from '../../ce-server/config/load.js';
import { startServer } from '../../ce-server/server.js';
import { exportStoredUsage } from '../../ce-server/usage/export.js';
import { Client } from '../../client/index.js';
import { searchLdap } from '../../infoprovider/ldap/search-client.js';
import { toLdif } from '../../infoprovider/ldif.js';
import { shellWord } from '../../jdl/shell.js';
import { outcomeOf } from '../jobs.js';
import { untilSignalled } from '../signals.js';
import { print } from '../terminal.js';
import { createDemoSite, DECLARED_GPUS, type DemoSite } from './site.js';

const EXAMPLES = join(PACKAGE_DIR, 'examples');
const RECORD_TIMEOUT_MS = 30_000;

const heading = (text: string) => print(`\n== ${text}`);

export async function runDemo({ dir, keep }: { dir?: string; keep?: boolean }): Promise<void> {
  const interrupted = untilSignalled();
  const { gpus } = await discoverGpus();
  const site = await createDemoSite(dir, gpus.length > 0);
  try {
    const loaded = loadConfig(site.configFile);
    const server = await startServer(loaded);
    const client = new Client(site.ce, { proxyFile: site.user.proxy, certDir: site.certDir });
    try {
      heading(`A throwaway CA, a VOMS proxy, and a CE at ${server.url}`);
      print(`${site.user.dn} runs as ${site.account}, on the local back end.`);
      print(
        gpus.length > 0
          ? `nvidia-smi found real GPUs: ${gpus.map(({ name }) => name).join(', ')}.`
          : `No GPU was found, so ${DECLARED_GPUS.count} × ${DECLARED_GPUS.model} are declared: they are not real, and their use is unmeasured.`,
      );
      await runJob(client, site, Math.min(gpus.length || Infinity, DECLARED_GPUS.count));
      await showRecords(site, loaded.config.stateDir);
      if (keep) await stayUp(client, site, interrupted);
    } finally {
      client.close();
      await server.stop();
    }
  } finally {
    site.remove();
  }
}

async function runJob(client: Client, { dir }: DemoSite, gpuNumber: number): Promise<void> {
  const jdl = readFileSync(join(EXAMPLES, 'disvis.jdl'), 'utf8').replace(
    'GPUNumber=2',
    `GPUNumber=${gpuNumber}`,
  );
  heading('Submitting examples/disvis.jdl');
  print(jdl);
  const { url } = await client.submit(jdl, { folders: [EXAMPLES] });
  print(url);
  const job = await client.wait(url, { onEvent: (event) => print(`  ${outcomeOf(event)}`) });
  if (job.state !== 'DONE-OK' || job.exitCode !== 0)
    throw new CremaError('internal', `the demo's job is ${outcomeOf(job)}`);

  const files = await client.output(url, join(dir, 'output'));
  heading(`Its output: ${files.map(({ name, size }) => `${name} (${formatBytes(size)})`).join(', ')}`);
  print(readFileSync(join(dir, 'output', 'out.out'), 'utf8').trimEnd());
}

async function showRecords({ ldapUrl }: DemoSite, stateDir: string): Promise<void> {
  heading(`The GPUs in GLUE 2.1, read from ${ldapUrl}`);
  print(toLdif(await searchLdap(ldapUrl, 'o=glue', '(objectClass=GLUE2AcceleratorEnvironment)')).trimEnd());

  const apel = await sealedUsage(stateDir, 'apel');
  heading("The job's GPUs in its usage record");
  for (const { accelerators } of JSON.parse(await sealedUsage(stateDir, 'json')) as UsageRecord[])
    for (const allocation of accelerators) print(describe(allocation));

  heading("The job's APEL record (the benchmark is made up)");
  print(apel.trimEnd());
}

function describe({ count, model = 'GPU', allocatedSeconds, use }: Allocation): string {
  const used =
    use?.busySeconds === undefined
      ? "their use is unmeasured (that takes a job of a second or more, on NVIDIA's cards with accounting mode on)"
      : `${use.devices} measured, and busy for ${use.isPartial ? 'at least ' : ''}${use.busySeconds} s`;
  return `${count} × ${model}, allocated for ${allocatedSeconds} s in all; ${used}.`;
}

/** A record is sealed a moment after its job ends. */
async function sealedUsage(stateDir: string, format: 'apel' | 'json'): Promise<string> {
  const deadline = Date.now() + RECORD_TIMEOUT_MS;
  while (true) {
    const warnings: string[] = [];
    const message = [...exportStoredUsage(stateDir, format, {}, (warning) => warnings.push(warning))].join(
      '',
    );
    if (warnings.length === 0) return message;
    if (Date.now() > deadline) throw new CremaError('internal', warnings.join('; '));
    await sleep(100);
  }
}

async function stayUp(
  client: Client,
  { envFile, configFile }: DemoSite,
  interrupted: Promise<void>,
): Promise<void> {
  heading('The CE runs until Ctrl-C. In another terminal:');
  print(`  . ${shellWord(envFile)}`);
  print(
    `  npx crema submit ${shellWord(join(EXAMPLES, 'disvis.jdl'))}\n  npx crema list\n  npx crema usage export -c ${shellWord(configFile)}`,
  );
  heading('Its portal, as the demo user, who is also its administrator:');
  print(`  ${(await client.portalLink()).url}`);
  print('The link works once, within an hour; npx crema portal prints another.');
  print(
    "The browser will warn that it does not know the certificate's issuer. That is the demo's throwaway CA, and the\n" +
      'CE is on this machine, so it is safe to go on. If it asks for a certificate of yours, choose none.',
  );
  await interrupted;
  // Local jobs outlive their server, and this one is not coming back.
  for await (const { id } of client.list({
    states: ['PENDING', 'IDLE', 'RUNNING', 'REALLY-RUNNING', 'HELD'],
  })) {
    await client.cancel(id).catch(() => undefined);
  }
}
