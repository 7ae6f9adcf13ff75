import { Command } from 'commander';
import { counted } from '../../../base/counted.js';
import type { Additions } from '../../../ce-server/apel/publish.js';
import { configOption, examples, jsonOption } from '../../options.js';
import { note, print, printJson, warn } from '../../terminal.js';
import { parseDay } from './days.js';

interface PublishOptions {
  readonly config: string;
  readonly json?: boolean;
}

interface RepublishOptions extends PublishOptions {
  readonly from: Date;
  readonly to: Date;
  readonly replaceTotals?: boolean;
}

/** Adds to the outbox, publishes all of it and says how that went. The command fails if anything is left. */
export async function publishNow({ config, json }: PublishOptions, additions?: Additions): Promise<void> {
  const { loadConfig } = await import('../../../ce-server/config/load.js');
  const { publishSettingsOf } = await import('../../../ce-server/apel/settings.js');
  const { publishUsage } = await import('../../../ce-server/apel/publish.js');
  const outcome = await publishUsage(publishSettingsOf(loadConfig(config).config), additions);
  const { records, messages, held, warnings, failures } = outcome;
  for (const warning of warnings) warn(warning);
  for (const reason of held) note(`held back: ${reason}`);
  for (const failure of failures)
    note(`crema: ${failure}\nWhat was not sent stays in the outbox, for the next run.`);
  if (held.length + failures.length > 0) process.exitCode = 1;
  if (json) printJson(outcome);
  else print(`Published ${counted(messages, 'message')}, for ${counted(records, 'usage record')}.`);
}

export const publish = new Command('publish')
  .description('send APEL what it has not had yet; exit with 1 if anything is left')
  .addOption(configOption().makeOptionMandatory())
  .addOption(jsonOption())
  .addHelpText('after', examples('crema usage publish -c crema.yaml'))
  .action((options: PublishOptions) => publishNow(options));

export const republish = new Command('republish')
  .description('send APEL the records of some days again; it replaces them, and counts none twice')
  .addOption(configOption().makeOptionMandatory())
  .requiredOption('--from <day>', 'jobs that ended on this UTC day or later', parseDay)
  .requiredOption('--to <day>', 'jobs that ended on this UTC day or earlier', parseDay)
  .option(
    '--replace-totals',
    'also send the totals of months that a restore has frozen, even if they are smaller',
  )
  .addOption(jsonOption())
  .addHelpText('after', examples('crema usage republish -c crema.yaml --from 2026-01-01 --to 2026-01-31'))
  .action(async ({ from, to, replaceTotals, ...options }: RepublishOptions, command: Command) => {
    if (from > to) command.error('error: --from is after --to');
    await publishNow(options, { again: { from, to }, replaceTotals });
  });
