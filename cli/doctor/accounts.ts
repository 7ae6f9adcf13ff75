import { userInfo } from 'node:os';
import { counted } from '../../base/counted.js';
import { messageOf } from '../../base/errors.js';
import { groupBy } from '../../base/group.js';
import { listed } from '../../base/listed.js';
import { WORKER_COMMAND } from '../../blah/worker/accounts.js';
import { parseDn } from '../../security/dn.js';
import type { Mapping } from '../../security/grid-mapfile.js';
import { sudoRule } from '../sudo-rule.js';
import { failure, type Finding, ok, warning } from './finding.js';
import { checkPools } from './pools.js';
import type { Site } from './site.js';

/** Past this, a rule is easier to keep with a group. */
const MAX_ACCOUNTS_IN_RULE = 10;

const accountsOf = (mappings: readonly Mapping[]) => [...new Set(mappings.map(({ account }) => account))];

export async function* checkAccounts(site: Site): AsyncGenerator<Finding> {
  const { gridMapfile, admins } = site.config.users;
  for (const admin of admins) {
    try {
      parseDn(admin);
    } catch (error) {
      yield failure(`users.admins: ${messageOf(error)}`, 'write the DN as crema proxy verify prints it');
    }
  }

  const [mappings, uids] = [await site.mappings(), await site.uids()];
  if (mappings.length === 0)
    yield failure(`${gridMapfile} maps nobody`, 'add a line "DN or FQAN" account for each user or VO');

  const uidOf = ({ account }: Mapping) => uids.get(account);
  const faults: [(mapping: Mapping) => boolean, string, string][] = [
    [
      (line) => !line.isPool && uidOf(line) === undefined,
      'no such account',
      'create it here and on the worker nodes',
    ],
    [(line) => uidOf(line) === 0, 'uid 0, and no job may run as root', 'name an unprivileged account'],
  ];
  for (const [has, what, remedy] of faults) {
    const lines = mappings.filter(has);
    const where = lines[0]?.line ? `${gridMapfile}:${lines[0].line}` : 'tokens.issuers';
    if (lines[0]) yield failure(`${where}: ${listed(accountsOf(lines))}: ${what}`, remedy);
  }

  yield* checkPools(site);

  const sound = mappings.filter((line) => (uidOf(line) ?? 0) !== 0);
  if (sound.length === 0) return;
  yield ok(`${counted(sound.length, 'mapping')} to ${listed(accountsOf(sound))}`);

  const shared = [...groupBy(sound, (line) => String(uidOf(line))).values()].filter(
    (lines) => lines.length > 1 || lines[0]?.kind !== 'dn',
  );
  if (shared.length > 0) {
    yield warning(
      `several identities share ${listed(accountsOf(shared.flat()))}: their jobs can read each other's files and proxies`,
      'unless they trust each other, map each DN to an account of its own',
    );
  }
  const own = sound.find((line) => uidOf(line) === userInfo().uid);
  if (own) {
    yield warning(
      `${own.account} is the server's own account: its jobs can read the host key and every delegated proxy`,
      'unless all its users are administrators, run the server under an account that is not mapped',
    );
  }
}

export async function* checkSudo(site: Site): AsyncGenerator<Finding> {
  const logins = await site.logins();
  const { uid, username } = userInfo();
  const others = [...logins.usable, ...logins.refused.map(({ name }) => name)].filter(
    (name) => name !== username,
  );
  // A pool grows, and sudoers has no pattern for accounts.
  const isListed = others.length <= MAX_ACCOUNTS_IN_RULE && (await site.pools()).size === 0;
  const remedy =
    uid === 0
      ? 'see that the server may change its uid (CAP_SETUID and CAP_SETGID)'
      : `let the accounts read Node.js and Crema, ${isListed ? '' : 'put them in the group gridusers, '}` +
        `and write this in /etc/sudoers.d/crema:\n${sudoRule(isListed ? others : ['%gridusers'])}`;
  const causes = groupBy(logins.refused, ({ error }) => error.replace(/^cannot act as account \S+ /, ''));
  for (const [cause, accounts] of causes)
    yield failure(`${username} cannot act as ${listed(accounts.map(({ name }) => name))}: ${cause}`, remedy);

  if (logins.usable.length === 0) {
    if (causes.size === 0) yield { status: 'skipped', message: 'no mapped account can be used' };
    return;
  }
  const how = uid === 0 || others.length === 0 ? 'with no need of sudo' : 'through sudo';
  yield ok(`${username} can act as ${listed(logins.usable)}, ${how}`);

  const writers = await logins.failing('! { [ -w "$1" ] || [ -w "$2" ]; }', ...WORKER_COMMAND);
  const unsafe = writers.filter((name) => name !== username);
  if (unsafe.length > 0) {
    yield failure(
      `${listed(unsafe)} can change ${WORKER_COMMAND.join(' or ')}, and so act as every other account`,
      'give Node.js and Crema to root, and let nobody else write to them',
    );
  }
}
