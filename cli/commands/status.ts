import { Command } from 'commander';
import { percent } from '../../accounting/gpu-use.js';
import type { JobEvent, JobNode, JobStatus } from '../../client/index.js';
import { forEachJob, formatTime, outcomeOf } from '../jobs.js';
import { type CommonOptions, examples, jobsArgument, jsonOption, resourceOption } from '../options.js';
import { print, printFields, printJson, printTable } from '../terminal.js';
import { countsOf, treeOf, worthDrawing } from '../tree.js';

const MAX_DRAWN = 100;

const duration = (seconds: number): string =>
  seconds < 3600 ? `${Math.round(seconds)} s` : `${(seconds / 3600).toFixed(1)} h`;

function efficiencyOf(use: NonNullable<JobStatus['gpuUse']>): string {
  const { allocatedSeconds, measuredSeconds = 0, busySeconds = 0, efficiency, isPartial } = use;
  const held = `${duration(allocatedSeconds)} of GPU time`;
  if (efficiency === undefined) return `not measured (held ${held})`;
  const whole =
    measuredSeconds < allocatedSeconds ? `${duration(measuredSeconds)} measured, out of ${held}` : held;
  return `${isPartial ? 'at least ' : ''}${percent(efficiency)} (busy for ${duration(busySeconds)} of ${whole})`;
}

function show(job: JobStatus & { history?: JobEvent[]; nodes?: JobNode[] }, all?: boolean): void {
  const { workflow } = job;
  const schedule = workflow?.schedule;
  print(job.url);
  printFields([
    ['State', job.state],
    ['Exit code', job.exitCode],
    ['Reason', job.reason],
    ['Name', job.name],
    ['Node of', job.parent],
    ['Queue', workflow ? null : job.queue],
    ['Batch id', job.batchId],
    ['Submitted', formatTime(job.createdAt)],
    ['Ended', job.endedAt && formatTime(job.endedAt)],
    ['GPU efficiency', job.gpuUse && efficiencyOf(job.gpuUse)],
    ['Files kept until', job.purgeAt && formatTime(job.purgeAt)],
    ...job.warnings.map((warning) => ['Warning', warning] as const),
    ...(job.history ?? []).map((event) => [formatTime(event.at), outcomeOf(event)] as const),
    ['Schedule', schedule && `${schedule.cron} (UTC)`],
    ['Next run', schedule?.nextRunAt && formatTime(schedule.nextRunAt)],
    ['Missed runs', schedule?.missedRuns || null],
    [schedule ? 'Runs' : 'Nodes', workflow && countsOf(workflow)],
  ]);
  if (!workflow || !job.nodes) return;
  const drawn = all ? job.nodes : worthDrawing(job.nodes, workflow, MAX_DRAWN);
  printTable(treeOf(drawn));
  if (drawn.length < job.nodes.length)
    print(`  and ${job.nodes.length - drawn.length} more, which --all shows`);
}

export const status = new Command('status')
  .description("show the state of jobs, and the tree of a workflow's nodes")
  .addArgument(jobsArgument())
  .option('--history', 'also show every change of state')
  .option('--all', `draw all nodes, and not only the ${MAX_DRAWN} that tell most`)
  .addOption(resourceOption())
  .addOption(jsonOption())
  .addHelpText('after', examples('crema status --history $id', 'crema status --json $(cat ids.txt)'))
  .action(async (ids: string[], options: CommonOptions & { history?: boolean; all?: boolean }) => {
    const jobs = await forEachJob(ids, options, async (client, id) => {
      const job = await client.status(id);
      const nodes: JobNode[] | undefined = job.workflow ? [] : undefined;
      if (nodes) for await (const node of client.nodes(id)) nodes.push(node);
      return { ...job, history: options.history ? await client.history(id) : undefined, nodes };
    });
    if (options.json) printJson(jobs);
    else for (const job of jobs) show(job, options.all);
  });
