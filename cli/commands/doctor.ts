import { Command, Option } from 'commander';
import { counted } from '../../base/counted.js';
import { DAY_SECONDS } from '../../base/units.js';
import type { Status } from '../doctor/finding.js';
import type { Report } from '../doctor/examine.js';
import { configOption, examples, jsonOption, numberUpTo } from '../options.js';
import { print, printJson, showProgress } from '../terminal.js';

interface Options {
  readonly config: string;
  readonly testJob?: string | true;
  readonly queue?: string;
  readonly timeout: number;
  readonly json?: boolean;
}

const LABELS: Record<Status, string> = {
  ok: 'ok',
  warning: 'WARNING',
  failure: 'FAILURE',
  skipped: 'skipped',
};

function printReport({ check, status, message, remedy }: Report): void {
  const head = LABELS[status].padEnd(9) + check.padEnd(15);
  const text = remedy === undefined ? message : `${message}\nTo do: ${remedy}`;
  print(head + text.replaceAll('\n', `\n${' '.repeat(head.length)}`));
}

export const doctor = new Command('doctor')
  .description('check a site, and say what is wrong and what to do; it changes nothing')
  .addOption(configOption().makeOptionMandatory())
  .option('--test-job [account]', 'also run a job, as this mapped account or else the first')
  .addOption(new Option('--queue <name>', "the test job's queue").implies({ testJob: true }))
  .addOption(
    new Option('--timeout <seconds>', 'cancel the test job after this time')
      .argParser(numberUpTo(DAY_SECONDS))
      .default(300)
      .implies({ testJob: true }),
  )
  .addOption(jsonOption())
  .addHelpText(
    'after',
    examples('sudo -u crema crema doctor -c crema.yaml', 'crema doctor -c crema.yaml --test-job --queue gpu'),
  )
  .action(async ({ config, testJob, queue, timeout, json }: Options) => {
    const { examine } = await import('../doctor/examine.js');
    const account = testJob === true ? undefined : testJob;
    const order = { account, queue, timeoutSeconds: timeout, onProgress: showProgress };
    const reports: Report[] = [];
    for await (const report of examine(config, testJob === undefined ? undefined : order)) {
      reports.push(report);
      if (!json) printReport(report);
    }
    const count = (status: Status) => reports.filter((report) => report.status === status).length;
    if (json) printJson(reports);
    else print(`\n${counted(count('failure'), 'failure')}, ${counted(count('warning'), 'warning')}`);
    if (count('failure') > 0) process.exitCode = 1;
  });
