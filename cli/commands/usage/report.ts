import { Command, InvalidArgumentError, Option } from 'commander';
import {
  DEFAULT_GROUPINGS,
  DEFAULT_IDLE_JOBS,
  type Grouping,
  GROUPINGS,
  MAX_IDLE_JOBS,
  REPORT_FORMATS,
  type ReportFormat,
  type ReportQuery,
} from '../../../accounting/report-terms.js';
import type { Report } from '../../../accounting/report.js';
import { clientOf } from '../../jobs.js';
import { configOption, examples, resourceOption } from '../../options.js';
import { note, print, printJson, printTable } from '../../terminal.js';
import { parseDay } from './days.js';

interface Options extends ReportQuery {
  readonly resource: string;
  readonly config?: string;
  readonly format: ReportFormat | 'table';
}

const day = (text: string): string => parseDay(text).toISOString().slice(0, 10);

function parseGroupings(text: string): Grouping[] {
  return text.split(',').map((word) => {
    const grouping = GROUPINGS.find((known) => known === word.trim().toLowerCase());
    if (grouping) return grouping;
    throw new InvalidArgumentError(`A report can be by ${GROUPINGS.join(', ')}.`);
  });
}

function parseCount(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_IDLE_JOBS) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 0 to ${MAX_IDLE_JOBS}.`);
}

async function fetchReport({ resource, config, by, from, to, idle }: Options): Promise<Report> {
  if (config === undefined) return (await clientOf(resource)).usage({ by, from, to, idle });
  const { loadConfig } = await import('../../../ce-server/config/load.js');
  const { reportStoredUsage } = await import('../../../ce-server/usage/report.js');
  return reportStoredUsage(loadConfig(config).config.stateDir, { by, from, to, idle });
}

async function show(report: Report, format: Options['format']) {
  const { groupTable, idleTable, REPORT_WRITERS } = await import('../../../accounting/report-text.js');
  const { idleJobs, partialJobs } = report.total;
  if (format === 'json') {
    printJson(report);
    return;
  }
  if (format === 'idle-csv' && idleJobs > report.idle.length)
    note(`These are ${report.idle.length} of ${idleJobs} idle jobs; --idle sets how many are listed.`);
  if (format !== 'table') return void process.stdout.write(REPORT_WRITERS[format](report));
  if (report.rows.length === 0) {
    note('No usage records.');
    return;
  }

  printTable(groupTable(report));
  if (report.idle.length > 0) {
    print(`\nJobs that left their GPUs idle (${report.idle.length} of ${idleJobs}):`);
    printTable(idleTable(report));
  }
  if (partialJobs > 0)
    note(`Jobs measured in part, so that their GPU figures are lower bounds: ${partialJobs}.`);
}

export const report = new Command('report')
  .description("sum up your usage; an administrator, or -c on the CE's host, gets everybody's")
  .addOption(resourceOption())
  .addOption(configOption())
  .option(
    '--by <keys>',
    `any of ${GROUPINGS.join(',')} (default: ${DEFAULT_GROUPINGS.join()})`,
    parseGroupings,
  )
  .option('--from <day>', 'jobs that ended on this UTC day or later', day)
  .option('--to <day>', 'jobs that ended on this UTC day or earlier', day)
  .option('--idle <n>', 'list this many jobs that left their GPUs idle', parseCount, DEFAULT_IDLE_JOBS)
  .addOption(
    new Option('--format <format>', 'the form of the report')
      .choices(['table', ...REPORT_FORMATS])
      .default('table'),
  )
  .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }))
  .addHelpText(
    'after',
    examples(
      'crema usage report -r ce.example.org:8443 --by month,model',
      'crema usage report -c crema.yaml --by user --from 2026-01-01 --to 2026-01-31 --format csv',
    ),
  )
  .action(async (options: Options, command: Command) => {
    const { from, to, config, format } = options;
    if (from && to && from > to) command.error('error: --from is after --to');
    if (config !== undefined && command.getOptionValueSource('resource') === 'cli')
      command.error('error: give -r to ask a CE, or -c to read its store, but not both');
    await show(await fetchReport(options), format);
  });
