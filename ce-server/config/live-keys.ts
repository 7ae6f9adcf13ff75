// Which keys a running server takes up again. Any other needs a restart, and a reload names it if it has changed.
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../base/json.js';
import type { Config } from './schema.js';

const within = (section: string, keys: string) => keys.split(' ').map((key) => `${section}.${key}`);

/** A section stands for all of its keys. */
const LIVE_KEYS: readonly string[] = [
  ...within('site', 'name platform osFamily software runtimeEnvironments'),
  ...within('https', 'cert key connections connectionsPerAddress'),
  ...within('ldap', 'refreshSeconds glue'),
  ...within('users', 'gridMapfile admins usageReaders banFile limitedProxies'),
  ...within('lrms', 'pollSeconds settleSeconds lostAfterSeconds scratchDir checkpointSeconds'),
  ...within('lrms', 'directives accounts hook'),
  ...within('accounting', 'benchmark defaultVo sealDeadlineSeconds publish'),
  ...['tokens', 'queues', 'limits', 'containers', 'software', 'mpi', 'workflows', 'services', 'cloud'],
  ...['sandbox', 'gridftp', 'retention', 'metrics', 'stopSeconds', 'logLevel'],
];

/** @param key As the reference writes it: `queues[].limits.gpus`. */
export const isLive = (key: string): boolean =>
  LIVE_KEYS.some((live) => key === live || key.startsWith(`${live}.`) || key.startsWith(`${live}[`));

interface Changes {
  /** The running configuration, with the live keys of the new one. */
  readonly config: Config;
  readonly applied: string[];
  readonly needRestart: string[];
}

export function changesBetween(running: Config, written: Config): Changes {
  const [applied, needRestart]: [string[], string[]] = [[], []];
  const merge = (old: unknown, wanted: unknown, key: string): unknown => {
    if (isDeepStrictEqual(old, wanted)) return old;
    if (isRecord(old) && isRecord(wanted) && (key === '' || key in running)) {
      const names = [...new Set([...Object.keys(old), ...Object.keys(wanted)])];
      const keyOf = (name: string) => (key === '' ? name : `${key}.${name}`);
      return Object.fromEntries(names.map((name) => [name, merge(old[name], wanted[name], keyOf(name))]));
    }
    (isLive(key) ? applied : needRestart).push(key);
    return isLive(key) ? wanted : old;
  };
  return { config: merge(running, written, '') as Config, applied, needRestart };
}
