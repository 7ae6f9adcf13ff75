// What `discover` and `submit --ldap` have in common.
import { type Command, Option } from 'commander';
import { CremaError, messageOf } from '../base/errors.js';
import { discover, type DiscoverOptions, type Discovery } from '../client/discover.js';
import { parseSources, TIMEOUT_SECONDS } from '../client/discovery/sources.js';
import { gridEnvironment } from '../client/environment.js';
import { numberUpTo } from './options.js';
import { note, warn } from './terminal.js';

export interface LdapOptions {
  /** `true` when the option has no value. */
  readonly ldap?: string[] | true;
  readonly timeout: number;
}

const MAX_TIMEOUT_SECONDS = 3600;
const LOOKS_LIKE_SOURCE = /^\w+:\/\/|^[^/]+:\d+(\/|$)/;

export const ldapOption = (purpose: string) =>
  new Option('--ldap [url...]', `${purpose} CEs or BDIIs: ldap://HOST:PORT; with no URL, LCG_GFAL_INFOSYS`);

export const timeoutOption = (description: string) =>
  new Option('--timeout <seconds>', description)
    .default(TIMEOUT_SECONDS)
    .argParser(numberUpTo(MAX_TIMEOUT_SECONDS));

/** `--ldap` takes all the words after it, and so also the JDL's name. */
export function sourcesAndFile(
  ldap: LdapOptions['ldap'],
  given: string | undefined,
  command: Command,
): { sources: string[]; file?: string } {
  const words = Array.isArray(ldap) ? ldap : [];
  const named = words.filter((word) => LOOKS_LIKE_SOURCE.test(word));
  const files = [...words.filter((word) => !named.includes(word)), ...(given === undefined ? [] : [given])];
  const sources = named.length > 0 ? named : gridEnvironment().bdiis;
  const form = 'a source is ldap://HOST:PORT or HOST:PORT';
  if (files.length > 1) command.error(`error: only one of ${files.join(', ')} can be the JDL; ${form}`);
  if (sources.length === 0)
    command.error(`error: give --ldap a CE or a BDII, or set LCG_GFAL_INFOSYS; ${form}`);
  try {
    parseSources(sources);
  } catch (error) {
    command.error(`error: ${messageOf(error)}`);
  }
  return { sources, file: files[0] };
}

export async function findQueues(options: DiscoverOptions): Promise<Discovery> {
  const found = await discover(options);
  found.warnings.forEach(warn);
  return found;
}

/** Says why each queue cannot run the job, and fails if none can. */
export function explainRejections({ queues, rejected }: Discovery): void {
  for (const { id, reason } of rejected) note(`Not ${id}: ${reason}`);
  if (queues.length > 0) return;
  throw new CremaError(
    'unsatisfiable',
    rejected.length > 0 ? 'no queue can run the job' : 'no queue is published',
  );
}
