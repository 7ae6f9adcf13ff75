import { userInfo } from 'node:os';
import { WORKER_COMMAND } from '../blah/worker/accounts.js';

const escaped = (word: string) => word.replace(/[\s,:=\\#*?[\]!()]/g, '\\$&');

/** This account, unless it is root, which sets a site up for another to run. */
export function serverAccount(): string {
  const { uid, username } = userInfo();
  return uid === 0 ? 'crema' : username;
}

/** The line of sudoers that lets the server's account act as these accounts or `%groups`. */
export function sudoRule(targets: readonly string[]): string {
  return `${escaped(serverAccount())} ALL=(${targets.join(', ')}) NOPASSWD: ${WORKER_COMMAND.map(escaped).join(' ')}`;
}
