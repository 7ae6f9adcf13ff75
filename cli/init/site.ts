import { X509Certificate } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname as machineName, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { CremaError, within } from '../../base/errors.js';
import { shellWord } from '../../jdl/shell.js';
import { createThrowawayPki } from '../../security/throwaway.js';
import { clientEnvironment } from '../client-environment.js';
import { serverAccount, sudoRule } from '../sudo-rule.js';
import { systemdUnit } from '../systemd-unit.js';
import { note, print, warn } from '../terminal.js';
import { configuration, GRID, PORT } from './configuration.js';
import { detectBatchSystem } from './detect.js';

export interface InitOptions {
  readonly lrms?: string;
  readonly site: string;
  readonly stateDir?: string;
  readonly sandboxDir?: string;
  readonly trial?: string | boolean;
}

const HOST_CERT = join(GRID, 'hostcert.pem');
const TRIAL_DAYS = 90;

const SUDOERS_HEAD = `# Lets the CE's account act as the accounts of the group gridusers, and as nobody else.
# Node.js and Crema must belong to root, and be readable by those accounts. See docs/accounts.md.
`;

const isRoot = () => process.getuid?.() === 0;

const usualStateDir = (dir: string) => (resolve(dir).startsWith('/etc/') ? '/var/lib/crema' : 'state');

/** Clients check the certificate's name, which the machine may know only the first part of. */
function certifiedName(): string {
  if (!existsSync(HOST_CERT)) return machineName();
  const certificate = within('invalid-input', HOST_CERT, () => new X509Certificate(readFileSync(HOST_CERT)));
  const own = machineName();
  if (certificate.checkHost(own)) return own;
  const names = [
    ...`${certificate.subjectAltName ?? ''}\n${certificate.subject}`.matchAll(
      /(?:DNS:|^CN=(?:host\/)?)([\w.-]+)(?=,|$)/gm,
    ),
  ].flatMap(([, name]) => name ?? []);
  return names.find((name) => name.startsWith(`${own}.`)) ?? names[0] ?? own;
}

/** A job's id holds this name, so clients must be able to look it up. In a container they often cannot. */
async function trialName(): Promise<string> {
  const own = machineName();
  if (/^[a-z\d.-]+$/i.test(own) && (await lookup(own).catch(() => undefined))) return own;
  warn(`the name ${own} leads to no address, so the CE is called localhost, and other hosts cannot use it`);
  return 'localhost';
}

/** A CA of the site's own, with a host certificate and one user, whose DN it gives. */
async function writeTrial(dir: string, hostname: string, account: string): Promise<string> {
  const users = [{ name: 'Trial User', fqans: ['/trial/Role=NULL/Capability=NULL'] }];
  const pki = await createThrowawayPki(dir, { users, hostname, hours: TRIAL_DAYS * 24 });
  const [user] = pki.users;
  if (!user) throw new CremaError('internal', 'the trial has no user');
  writeFileSync(join(dir, 'grid-mapfile'), `"${user.dn}" ${account}\n`);
  writeFileSync(join(dir, 'env'), clientEnvironment(pki, user.proxy, `localhost:${PORT}`));
  return user.dn;
}

export async function initSite(dir: string, options: InitOptions): Promise<void> {
  const configFile = join(dir, 'crema.yaml');
  const ruleFile = join(dir, 'sudoers');
  const unitFile = join(dir, 'crema.service');
  const trialDir = join(dir, 'trial');
  const existing = [configFile, ruleFile, unitFile, trialDir].find((file) => existsSync(file));
  if (existing)
    throw new CremaError(
      'conflict',
      `${existing} exists already, and was left as it is; choose another folder`,
    );

  const lrms = options.lrms ?? detectBatchSystem();
  if (lrms === 'kubernetes' && options.sandboxDir !== undefined)
    throw new CremaError('invalid-input', "a pod sees no folder of the CE's; leave --sandbox-dir out");
  const isTrial = options.trial === undefined ? !existsSync(HOST_CERT) : options.trial !== false;
  const ownAccount = isRoot() ? 'nobody' : userInfo().username;
  const account = typeof options.trial === 'string' ? options.trial : ownAccount;
  const hostname = isTrial ? await trialName() : certifiedName();

  mkdirSync(dir, { recursive: true });
  const text = configuration({
    site: options.site,
    hostname,
    lrms,
    stateDir: options.stateDir === undefined ? usualStateDir(dir) : resolve(options.stateDir),
    sandboxDir: options.sandboxDir && resolve(options.sandboxDir),
    trialDn: isTrial ? await writeTrial(trialDir, hostname, account) : undefined,
  });
  writeFileSync(configFile, text);
  writeFileSync(ruleFile, `${SUDOERS_HEAD}${sudoRule(['%gridusers'])}\n`);
  writeFileSync(unitFile, systemdUnit({ account: serverAccount(), configFile }));
  print(configFile);

  if (isTrial)
    note(
      `${options.trial ? '' : `There is no ${HOST_CERT}. `}${trialDir} has a CA for ${TRIAL_DAYS} days, a host certificate, and one user, whose jobs run as ${account}.`,
    );
  const steps = nextSteps(dir, lrms, isTrial);
  note(`Written for ${lrms}. Next:\n${steps.map((step, index) => `  ${index + 1}. ${step}`).join('\n')}`);
}

function nextSteps(dir: string, lrms: string, isTrial: boolean): string[] {
  const at = (name: string) => shellWord(resolve(dir, name));
  const missing = ['hostcert.pem', 'hostkey.pem', 'certificates', 'grid-mapfile'].filter(
    (name) => !existsSync(join(GRID, name)),
  );
  return [
    lrms === 'kubernetes' &&
      "apply Crema's conf/kubernetes/rbac.yaml, and set lrms.kubeconfig to that account's credentials",
    !isTrial && missing.length > 0 && `provide ${missing.join(', ')} in ${GRID}, or change their paths`,
    isRoot() &&
      'to run the server as the account crema and not as root, give it the host key and the state folder (docs/first-site.md)',
    `if jobs run under other accounts than the server's, install ${at('sudoers')} as /etc/sudoers.d/crema`,
    `crema doctor -c ${at('crema.yaml')} --test-job`,
    `crema serve -c ${at('crema.yaml')}`,
    isTrial && `in another terminal: . ${at('trial/env')}, and then crema submit FILE`,
    `to keep it running: install -m 644 ${at('crema.service')} /etc/systemd/system/ && systemctl enable --now crema`,
  ].filter((step) => step !== false);
}
