import { Command, Option } from 'commander';
import { clientOfJob } from '../jobs.js';
import { type CommonOptions, examples, jobArgument, jsonOption, resourceOption } from '../options.js';
import { print, printJson } from '../terminal.js';

export const resubmit = new Command('resubmit')
  .description('run the failed nodes of a compound job again, from the inputs that the CE has')
  .addArgument(jobArgument())
  .requiredOption('--failed', 'the nodes that failed, were cancelled or were not run; the job keeps its id')
  .option('-D, --delegation <id>', 'give them this delegation, rather than one made of your proxy')
  .addOption(
    new Option('--no-delegation', 'delegate nothing: they keep the delegation that they had, if any'),
  )
  .addOption(resourceOption())
  .addOption(jsonOption())
  .addHelpText('after', examples('crema wait $id || crema resubmit --failed $id'))
  .action(async (id: string, options: CommonOptions & { delegation?: string | false }) => {
    const job = await (await clientOfJob(id, options)).resubmitFailed(id, options);
    if (options.json) printJson(job);
    else print(job.url);
  });
