import { dirname } from 'node:path';
import { Command, Option } from 'commander';
import { CremaError } from '../../base/errors.js';
import type { JobStatus, SubmitOptions } from '../../client/index.js';
import { UnsettledSubmission } from '../../client/unsettled.js';
import { readJdl } from '../files.js';
import { clientOf, noteRetry } from '../jobs.js';
import {
  findQueues,
  type LdapOptions,
  ldapOption,
  sourcesAndFile,
  timeoutOption,
  explainRejections,
} from '../ldap.js';
import { type CommonOptions, examples, jsonOption, resourceOption } from '../options.js';
import { note, print, printJson, showTransfer, warn } from '../terminal.js';

interface Options extends CommonOptions, LdapOptions {
  readonly queue?: string;
  readonly delegation?: string | false;
  readonly idempotencyKey?: string;
}

export const submit = new Command('submit')
  .description('upload and start a job, and print its id')
  .usage('[options] <file>')
  .argument('[file]', 'the JDL, ADL or xRSL, or - for standard input')
  .addOption(resourceOption())
  .addOption(ldapOption('choose the best queue of these').conflicts('idempotencyKey'))
  .addOption(timeoutOption('with --ldap: for each source to answer, and each CE to accept a connection'))
  .option(
    '-q, --queue <name>',
    'the queue; with none here, in the CE id or in the JDL, the CE picks one that fits',
  )
  .option('-D, --delegation <id>', 'give the job this delegation, rather than one made of your proxy')
  .addOption(new Option('--no-delegation', 'give the job no proxy'))
  .option('--idempotency-key <key>', 'submitting again with the same key gives the same job')
  .addOption(jsonOption())
  .addHelpText(
    'after',
    examples(
      'id=$(crema submit -r ce.example.org:8443 disvis.jdl)',
      'crema submit -r ce.example.org:8443/cream-slurm-gpu disvis.jdl',
      'crema submit --ldap ldap://bdii.example.org:2170 disvis.jdl',
    ),
  )
  .action(async (given: string | undefined, all: Options, command: Command) => {
    const { resource, json, ldap, timeout, ...rest } = all;
    const { sources, file } = ldap ? sourcesAndFile(ldap, given, command) : { file: given };
    if (file === undefined) command.error("error: missing required argument 'file'");
    const isCeNamed = command.getOptionValueSource('resource') === 'cli';
    if (sources && isCeNamed) warn('--ldap is ignored, since -r names the CE');

    const jdl = await readJdl(file);
    const options = { ...rest, file, folders: ['.', dirname(file)], onProgress: showTransfer };
    const job =
      sources && !isCeNamed
        ? await submitAnywhere(jdl, sources, timeout, options)
        : await submitTo(resource, jdl, options);

    if (json) printJson(job);
    else print(job.url);
  });

async function submitTo(ce: string, jdl: string, options: SubmitOptions): Promise<JobStatus> {
  const job = await (
    await clientOf(ce)
  )
    .submit(jdl, options)
    .catch((error: unknown) => explainUnsettled(error, ce));
  job.warnings.forEach(warn);
  return job;
}

async function submitAnywhere(
  jdl: string,
  ldap: readonly string[],
  timeoutSeconds: number,
  options: SubmitOptions,
): Promise<JobStatus> {
  const { file, queue } = options;
  const found = await findQueues({ ldap, jdl, file, queue, timeoutSeconds, spread: true });
  if (found.queues.length === 0) explainRejections(found);
  const foreign = found.queues.filter(({ submittable }) => !submittable).length;
  if (foreign > 0) note(`Passing over other products' queues (${foreign}), which crema discover lists`);
  const { submitToFirst } = await import('../../client/discovery/failover.js');
  let tried = '';
  const job = await submitToFirst(found.queues, jdl, {
    ...options,
    connectSeconds: timeoutSeconds,
    onRetry: noteRetry,
    onTry: (id) => note(`Submitting to ${(tried = id)}`),
    onFailure: (id, reason) => warn(`${id} did not take the job: ${reason}`),
  }).catch((error: unknown) => explainUnsettled(error, tried));
  for (const warning of job.warnings) if (!found.warnings.includes(warning)) warn(warning);
  return job;
}

function explainUnsettled(error: unknown, ce: string): never {
  if (!(error instanceof UnsettledSubmission)) throw error;
  throw new CremaError(
    error.code,
    `${error.message}\nThe CE may have the job${error.jobUrl ? `, as ${error.jobUrl}` : ''}. ` +
      `To finish it without making a second, submit again with: -r ${ce} --idempotency-key ${error.idempotencyKey}`,
  );
}
