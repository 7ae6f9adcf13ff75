// Wires crema-blahpd to the batch systems just as a CE is wired.
import { existsSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { CremaError } from '../../base/errors.js';
import type { BatchSystem, Proxy, Site } from '../../blah/blahpd/site.js';
import { BATCH_TYPES, type BatchType, isNameOf } from '../../blah/types.js';
import { openBatchSystem } from '../../ce-server/batch-system.js';
import { configSchema } from '../../ce-server/config/schema.js';
import { readAttributeCertificates } from '../../security/attribute-certificate.js';
import { firstExpiry, readChain } from '../../security/certificate.js';
import { MAX_PEM_BYTES, readCredential } from '../../security/credential.js';
import { readText } from '../../security/files.js';
import { splitChain } from '../../security/proxy-chain.js';
import { note } from '../terminal.js';
import type { Settings } from './settings.js';

const warn = (message: string) => note(`crema-blahpd: ${message}`);

export function siteOf(settings: Settings): Site {
  const { username, uid } = userInfo();
  if (uid === 0)
    throw new CremaError('forbidden', "no job may run as root; start crema-blahpd as the jobs' owner");
  return {
    account: username,
    home: homedir(),
    folder: join(settings.sandboxDir ?? join(homedir(), '.crema/blahpd'), username),
    accountingLog: settings.accounting.blahLog,
    typeOf: (gridType) => typeOf(gridType, settings.lrms?.type),
    open: (type, stateDir) => open(settings, type, stateDir),
    readProxy,
    warn,
  };
}

function typeOf(gridType: string, configured?: BatchType): BatchType {
  // Pods get their files over HTTPS, which takes a CE.
  const offered = configured ? [configured] : BATCH_TYPES.filter((type) => type !== 'kubernetes');
  const [type, other] = offered.filter((each) => isNameOf(each, gridType));
  if (type === undefined) {
    const asked = JSON.stringify(gridType.slice(0, 80));
    throw new CremaError('unsatisfiable', `GridType ${asked} is not offered; write ${offered.join(' or ')}`);
  }
  // "pbs" is Torque or PBS Pro, whose commands do not work without this file.
  return other && existsSync(process.env.PBS_CONF_FILE ?? '/etc/pbs.conf') ? other : type;
}

async function open(settings: Settings, type: BatchType, stateDir: string): Promise<BatchSystem> {
  const defaults = configSchema.parse({ site: { name: 'ANY' }, lrms: { type } });
  const { lrms = defaults.lrms, queues, accelerators } = settings;
  const config = { ...defaults, lrms, queues, accelerators, stateDir, sandboxDir: stateDir };
  const { adapter, siteControl, cluster } = await openBatchSystem(config, warn);
  adapter.recover?.();
  return {
    options: lrms,
    adapter,
    siteControl,
    async offers() {
      cluster.assume(await adapter.inventory());
      return cluster.offers;
    },
  };
}

/** The proxy is the account's own, so it is read but not verified: whoever admitted the job has done that. */
export function readProxy(file: string): Proxy {
  const chain = readChain(readCredential(file).chain);
  if (firstExpiry(chain) < Date.now())
    throw new CremaError('invalid-input', `the proxy ${file} has expired; make a new one`);
  const { proxies, user } = splitChain(chain);
  const memberships = proxies.map(readAttributeCertificates).find(Boolean) ?? [];
  return {
    text: readText(file, MAX_PEM_BYTES),
    dn: user.subject.text,
    vo: memberships[0]?.vo,
    fqans: memberships.flatMap(({ fqans }) => fqans),
  };
}
