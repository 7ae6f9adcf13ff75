import { open } from 'node:fs/promises';
import { codeOf, messageOf } from '../../base/errors.js';
import { listed } from '../../base/listed.js';
import { SiteControl } from '../../blah/site.js';
import { isProgram } from '../programs.js';
import { failure, type Finding, ok } from './finding.js';
import type { Site } from './site.js';

/** With the directives and accounts that {@link Site.batch} leaves out. It throws if one is wrong. */
export async function siteControlOf(site: Site): Promise<SiteControl> {
  const { adapter, runner } = await site.batch();
  const { lrms, queues } = site.config;
  return new SiteControl({ ...lrms, queues }, adapter.capabilities.siteDirective, runner);
}

/** The hook is not run, since it may have effects. A test job runs it. */
export async function* checkSiteControl(site: Site): AsyncGenerator<Finding> {
  const { hook } = site.config.lrms;
  try {
    await siteControlOf(site);
    yield ok(`no directive is malformed${hook === undefined ? ', and there is no hook' : ''}`);
  } catch (error) {
    if (codeOf(error) !== 'invalid-config') throw error;
    yield failure(messageOf(error), 'mend it in lrms or queues; the server does not start like this');
  }
  if (hook !== undefined) yield await checkHook(site, hook);
}

async function checkHook(site: Site, hook: string): Promise<Finding> {
  const broken = (why: string, remedy: string) =>
    failure(`the hook ${hook} ${why}, so every job fails`, remedy);
  if (!isProgram(hook))
    return broken('is missing or not executable', 'correct lrms.hook, or give the file mode 755');

  const file = await open(hook);
  const { buffer } = await file.read({ length: 256 }).finally(() => file.close());
  const [, interpreter, rest = ''] = /^#![ \t]*([^\s\0]+)([^\n]*)/.exec(buffer.toString()) ?? [];
  if (rest.endsWith('\r')) return broken('has Windows line ends (CRLF)', 'convert it with dos2unix');
  if (interpreter !== undefined && !isProgram(interpreter))
    return broken(`needs ${interpreter}, which is missing`, 'install that, or correct the first line');

  // It runs as the job's account, which must also be able to read it if it is a script.
  const script = `[ -x "$1" ]${interpreter === undefined ? '' : ' && [ -r "$1" ]'}`;
  const barred = await (await site.logins()).failing(script, hook);
  if (barred.length === 0) return ok(`the hook ${hook} is executable`);
  return failure(
    `${listed(barred)} cannot run the hook ${hook}`,
    'give it mode 755, and let every mapped account pass the folders above it',
  );
}
