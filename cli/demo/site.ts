import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { CremaError } from '../../base/errors.js';
import { closedFolderOf } from '../../ce-server/folders-setup.js';
import { createThrowawayPki } from '../../security/throwaway.js';
import { clientEnvironment } from '../client-environment.js';

/** Marks a folder as a demo's, which the next demo may use again. */
const ENV_FILE = 'crema-demo.env';

export const DECLARED_GPUS = { model: 'Tesla K20m', count: 2 };

async function freePorts(): Promise<number[]> {
  const servers = [createServer(), createServer()].map((server) => server.listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

function temporaryFolder(parent: string): string {
  const folder = mkdtempSync(join(parent, 'crema-demo-'));
  chmodSync(folder, 0o711);
  return folder;
}

function chosenFolder(given: string): string {
  const dir = resolve(given);
  mkdirSync(dir, { recursive: true });
  if (readdirSync(dir).length > 0 && !existsSync(join(dir, ENV_FILE))) {
    throw new CremaError('conflict', `${dir} is not empty; give --dir a new or empty folder`);
  }
  rmSync(join(dir, 'pki'), { recursive: true, force: true });
  return dir;
}

/** Writes all that a CE and its user need: a CA, credentials, a mapfile and a configuration. */
export async function createDemoSite(given: string | undefined, hasRealGpus: boolean) {
  const dir = given === undefined ? temporaryFolder(tmpdir()) : chosenFolder(given);
  // No job runs as root, and nobody cannot enter root's own folders.
  const isRoot = process.getuid?.() === 0;
  const account = isRoot ? 'nobody' : userInfo().username;
  const elsewhere = isRoot && closedFolderOf(dir) !== undefined ? temporaryFolder('/tmp') : undefined;

  const [pki, [httpsPort, ldapPort]] = await Promise.all([createThrowawayPki(join(dir, 'pki')), freePorts()]);
  const [user] = pki.users;
  if (!user || httpsPort === undefined || ldapPort === undefined)
    throw new CremaError('internal', 'the demo site is incomplete');
  const config = {
    site: { name: 'CREMA-DEMO', hostname: 'localhost' },
    stateDir: 'state',
    sandboxDir: elsewhere,
    https: { listen: `127.0.0.1:${httpsPort}`, cert: pki.hostCert, key: pki.hostKey },
    ldap: { listen: `127.0.0.1:${ldapPort}`, refreshSeconds: 1 },
    trust: { certificates: pki.certificates, vomsdir: pki.vomsdir },
    users: { gridMapfile: 'grid-mapfile', admins: [user.dn] },
    lrms: { type: 'local', slots: 8, gpus: hasRealGpus ? undefined : [DECLARED_GPUS] },
    services: {},
    portal: { linkSeconds: 3600 },
    workflows: { compound: true, schedules: true },
    sandbox: { reserveMiB: 10 },
    accounting: { benchmark: { type: 'HEPscore23', value: 10 } },
    logLevel: 'warn',
  };
  const ce = `localhost:${httpsPort}`;
  const [configFile, envFile] = [join(dir, 'crema.yaml'), join(dir, ENV_FILE)];
  writeFileSync(envFile, clientEnvironment(pki, user.proxy, ce));
  writeFileSync(join(dir, 'grid-mapfile'), `"${user.dn}" ${account}\n`);
  writeFileSync(configFile, stringify(config));

  const temporary = [given === undefined ? dir : undefined, elsewhere].filter(
    (folder) => folder !== undefined,
  );
  return {
    dir,
    configFile,
    envFile,
    account,
    user,
    ce,
    certDir: pki.certificates,
    ldapUrl: `ldap://127.0.0.1:${ldapPort}`,
    remove: () =>
      temporary.forEach((folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 3 })),
  };
}

export type DemoSite = Awaited<ReturnType<typeof createDemoSite>>;
