#!/usr/bin/env node
import { dirname } from 'node:path';
import { Option } from 'commander';
import { CremaError, messageOf } from '../../base/errors.js';
import { isNameOf } from '../../blah/types.js';
import { parseCeAddress } from '../../client/address.js';
import type { Client } from '../../client/index.js';
import { prepare } from '../../client/preparation.js';
import { UnsettledSubmission } from '../../client/unsettled.js';
import { formatDiagnostic } from '../../jdl/diagnostic.js';
import { readJdl } from '../files.js';
import {
  argumentOption,
  type CommonFlags,
  connect,
  gliteCommand,
  nointOption,
  run,
  streamsOption,
} from './shared/command.js';
import { openJobFile } from './shared/job-file.js';
import { isJobFault } from './shared/jobs.js';
import { log, say } from './shared/log.js';

interface Flags extends CommonFlags {
  readonly resource: string;
  readonly autmDelegation?: boolean;
  readonly delegationId?: string;
  readonly output?: string;
  readonly vo?: string;
  readonly leaseId?: string;
  readonly ftpStreams?: number;
  readonly fake?: boolean;
  readonly jdlFile: readonly string[];
}

const foldersOf = (file: string): string[] => ['.', dirname(file)];

function refusalOf(files: readonly string[], flags: Flags): string | undefined {
  if (files.length === 0) return 'no JDL file is named';
  if (parseCeAddress(flags.resource).queue === undefined)
    return `${flags.resource} is not a CE id, HOST[:PORT]/cream-LRMS-QUEUE; glite-ce-service-info -L 1 lists a CE's`;
  if (!flags.autmDelegation && flags.delegationId === undefined)
    return 'give -a to delegate your proxy now, or -D with the id of an earlier delegation';
  if (flags.leaseId)
    return "--leaseId is refused, since leases exist only in the CE's SOAP interface; leave it out";
  return undefined;
}

async function check(file: string): Promise<undefined> {
  const { warnings } = await prepare(await readJdl(file), file, foldersOf(file));
  for (const warning of warnings) log('WARN', formatDiagnostic(warning));
  return undefined;
}

async function submit(client: Client, file: string, flags: Flags): Promise<string> {
  log('DEBUG', `Registering to [${client.url}] - JDL File=[${file}]`);
  const job = await client.submit(await readJdl(file), {
    file,
    folders: foldersOf(file),
    delegation: flags.delegationId,
    filesAtOnce: flags.ftpStreams,
    onProgress: ({ name, size }, bytes) => bytes === size && log('INFO', `Sending file [${name}]`),
  });
  for (const warning of job.warnings) log('WARN', warning);
  if (flags.vo !== undefined && flags.vo !== job.vo)
    log('WARN', `--vo ${flags.vo} is overridden by your proxy, which has ${job.vo ?? 'no VO'}`);
  return job.url;
}

/** A line from a guide or an old script often names another batch system than the CE has. */
async function idsIfMisnamed(client: Client, { resource }: Flags): Promise<string> {
  const info = await client.serviceInfo().catch(() => undefined);
  const isMisnamed = info && !isNameOf(info.batchSystem, parseCeAddress(resource).batchSystem ?? '');
  return isMisnamed && info.ceIds.length > 0 ? `. Give -r one of: ${info.ceIds.join(', ')}` : '';
}

async function submitAll(files: readonly string[], flags: Flags): Promise<void> {
  const client = connect(flags.resource, flags);
  const record =
    flags.output === undefined || flags.fake ? undefined : await openJobFile(flags.output, flags);
  for (const file of files) {
    const url = await (flags.fake ? check(file) : submit(client, file, flags)).catch(
      async (error: unknown) => {
        if (error instanceof UnsettledSubmission)
          throw new CremaError(
            error.code,
            `${error.message}. The CE may have the job of ${file}${error.jobUrl ? `, as ${error.jobUrl}` : ''}; look with glite-ce-job-list before you submit it again`,
          );
        if (!isJobFault(error)) throw error;
        const advice = error.code === 'unsatisfiable' ? await idsIfMisnamed(client, flags) : '';
        log('ERROR', `Error while processing file [${file}]: ${messageOf(error)}${advice}`);
      },
    );
    if (!url) continue;
    say(url);
    await record?.([url]);
  }
}

await run(
  // In the original too, -n and -N are the other way round here.
  gliteCommand('job-submit', 'upload and start jobs, and print their ids', { nomsg: '-N' })
    .argument('[jdl...]', 'JDL files')
    .addOption(argumentOption('-J, --jdl-file'))
    .requiredOption('-r, --resource <ce>', 'the CE id: HOST[:PORT]/cream-LRMS-QUEUE')
    .addOption(new Option('-a, --autm-delegation', 'delegate your proxy now').conflicts('delegationId'))
    .option('-D, --delegationId <id>', 'give the jobs this earlier delegation')
    .option('-o, --output <file>', 'also append the ids to this file')
    .option('-V, --vo <name>', 'warn unless your proxy, which decides, has this VO')
    .option('-F, --fake', 'check the JDL and find its input files, but submit nothing')
    .addOption(new Option('-L, --leaseId <id>').hideHelp())
    .addOption(streamsOption('ftp-streams'))
    .addOption(nointOption('-n'))
    .action((given: string[], flags: Flags) => {
      const files = [...given, ...flags.jdlFile];
      const refusal = refusalOf(files, flags);
      if (refusal !== undefined) throw new CremaError('invalid-input', refusal);
      return submitAll(files, flags);
    }),
);
