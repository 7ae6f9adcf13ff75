import { messageOf } from '../../base/errors.js';
import { loadConfig } from '../../ce-server/config/load.js';
import { checkAccounting } from './accounting.js';
import { checkAccounts, checkSudo } from './accounts.js';
import { checkCommands, checkController, checkQueues } from './batch.js';
import { checkContainers } from './containers.js';
import { failure, type Finding, Halt, ok } from './finding.js';
import { checkSandboxDir, checkStateDir } from './folders.js';
import { checkGpus } from './gpus.js';
import { checkHostCertificate } from './host-certificate.js';
import { checkMpi } from './mpi.js';
import { checkPorts } from './ports.js';
import { checkSiteControl } from './site-control.js';
import { Site } from './site.js';
import { checkSoftware } from './software.js';
import { checkTestJob, type TestJobOrder } from './test-job.js';
import { checkBans, checkTokens } from './tokens.js';
import { checkCas, checkCrls, checkVomsdir } from './trust.js';

export type Report = { readonly check: string } & Finding;
type Check = (site: Site) => AsyncIterable<Finding> | Iterable<Finding>;

/** Scripts read these names. A check comes after those whose failure makes it skip. */
export const CHECKS = {
  commands: checkCommands,
  controller: checkController,
  queues: checkQueues,
  gpus: checkGpus,
  accounts: checkAccounts,
  sudo: checkSudo,
  'site-control': checkSiteControl,
  containers: checkContainers,
  software: checkSoftware,
  mpi: checkMpi,
  'state-dir': checkStateDir,
  'sandbox-dir': checkSandboxDir,
  cas: checkCas,
  crls: checkCrls,
  vomsdir: checkVomsdir,
  tokens: checkTokens,
  bans: checkBans,
  certificate: checkHostCertificate,
  ports: checkPorts,
  accounting: checkAccounting,
} satisfies Record<string, Check>;

/** Whatever a check throws ends only that check. */
export async function* findingsOf(check: Check, site: Site): AsyncGenerator<Finding> {
  try {
    yield* check(site);
  } catch (error) {
    yield error instanceof Halt
      ? error.finding
      : failure(`the check broke off: ${messageOf(error)}`, 'remove that cause, and run doctor again');
  }
}

export async function* examine(file: string, testJob?: TestJobOrder): AsyncGenerator<Report> {
  let site: Site;
  try {
    site = new Site(loadConfig(file).config);
  } catch (error) {
    yield {
      check: 'configuration',
      ...failure(messageOf(error), 'mend the file; every check depends on it'),
    };
    return;
  }
  const { site: own, lrms } = site.config;
  yield { check: 'configuration', ...ok(`site ${own.name} on ${own.hostname}, with ${lrms.type}`) };

  const checks: Record<string, Check> = {
    ...CHECKS,
    ...(testJob && { 'test-job': () => checkTestJob(site, testJob) }),
  };
  try {
    for (const [name, check] of Object.entries(checks)) {
      for await (const finding of findingsOf(check, site)) yield { check: name, ...finding };
    }
  } finally {
    await site.close();
  }
}
