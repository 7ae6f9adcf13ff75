import { join } from 'node:path';
import { Command } from 'commander';
import { clientOfJob, outcomeOf } from '../jobs.js';
import { type CommonOptions, examples, jobArgument, jsonOption, resourceOption } from '../options.js';
import { note, print, printJson, showTransfer, warn } from '../terminal.js';

export const output = new Command('output')
  .description('download the output sandbox of a job that has ended')
  .addArgument(jobArgument())
  .option('--dir <dir>', 'the folder to put the files in; by default one named after the job')
  .addOption(resourceOption())
  .addOption(jsonOption())
  .addHelpText('after', examples('crema output $id --dir results'))
  .action(async (id: string, options: CommonOptions & { dir?: string }) => {
    const client = await clientOfJob(id, options);
    const job = await client.status(id);
    const folder = options.dir ?? job.id;
    const files = await client.output(id, folder, {
      onProgress: showTransfer,
      filesAtOnce: job.workflow ? 8 : 1,
    });
    job.warnings.forEach(warn);
    if (job.state !== 'DONE-OK' && job.endedAt !== null) warn(`the job is ${outcomeOf(job)}`);
    if (files.length === 0)
      note(
        'The CE has no output files of this job; it keeps those in OutputSandbox that have no remote destination.',
      );
    if (options.json) printJson(files.map((file) => ({ ...file, path: join(folder, file.name) })));
    else for (const { name } of files) print(join(folder, name));
  });
