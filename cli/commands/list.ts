import { Command, InvalidArgumentError } from 'commander';
import { JOB_STATES } from '../../ce-server/jobs/states.js';
import type { JobState, JobStatus, ListFilter } from '../../client/index.js';
import { clientOf, formatTime } from '../jobs.js';
import { type CommonOptions, examples, jsonOption, positiveNumber, resourceOption } from '../options.js';
import { note, printJson, printTable } from '../terminal.js';

type Options = CommonOptions & Omit<ListFilter, 'states'> & { state?: JobState[]; limit?: number };

function parseStates(text: string): JobState[] {
  return text.split(',').map((word) => {
    const state = JOB_STATES.find((known) => known === word.trim().toUpperCase());
    if (state) return state;
    throw new InvalidArgumentError(`The states are ${JOB_STATES.join(', ')}.`);
  });
}

/** A workflow is listed among its nodes, and most commands want the former. */
function nameOf({ name, workflow, parent }: JobStatus): string {
  const role = workflow ? `(${workflow.kind})` : parent && `(node of ${parent})`;
  return [name, role].filter(Boolean).join(' ');
}

export const list = new Command('list')
  .description("list your jobs, newest first; an administrator sees everybody's")
  .addOption(resourceOption())
  .option('--state <states>', 'only these states, separated by commas', parseStates)
  .option('-q, --queue <name>', 'only this queue')
  .option('--vo <name>', 'only this VO')
  .option('--dn <dn>', "only this user's")
  .option('--since <time>', 'submitted then or later: 2026-01-31 or 2026-01-31T12:00:00Z')
  .option('--until <time>', 'submitted before then')
  .option('--limit <n>', 'at most this many', positiveNumber)
  .addOption(jsonOption())
  .addHelpText('after', examples('crema list -r ce.example.org:8443 --state idle,really-running'))
  .action(async ({ resource, json, state, limit = Infinity, ...filter }: Options) => {
    const jobs: JobStatus[] = [];
    for await (const job of (await clientOf(resource)).list({ ...filter, states: state })) {
      if (jobs.push(job) >= limit) break;
    }
    if (json) return printJson(jobs);
    if (jobs.length === 0) return note('No jobs.');
    const rows = jobs.map((job) => [
      job.url,
      job.state,
      String(job.exitCode ?? ''),
      job.workflow ? '' : job.queue,
      formatTime(job.createdAt),
      nameOf(job),
    ]);
    printTable([['JOB', 'STATE', 'EXIT', 'QUEUE', 'SUBMITTED', 'NAME'], ...rows]);
  });
