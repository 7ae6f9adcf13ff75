import { pipeline } from 'node:stream/promises';
import { Command, Option } from 'commander';
import { EXPORT_FORMATS, type ExportFormat } from '../../../accounting/formats.js';
import { configOption, examples } from '../../options.js';
import { warn } from '../../terminal.js';
import { parseDay } from './days.js';

interface ExportOptions {
  readonly config: string;
  readonly format: ExportFormat;
  readonly json?: boolean;
  readonly from?: Date;
  readonly to?: Date;
}

export const exportUsage = new Command('export')
  .description('print usage records; it works while the server runs')
  .addOption(configOption().makeOptionMandatory())
  .addOption(
    new Option('--format <format>', 'the form of the records').choices(EXPORT_FORMATS).default('apel'),
  )
  .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }))
  .option('--from <day>', 'jobs that ended on this UTC day or later', parseDay)
  .option('--to <day>', 'jobs that ended on this UTC day or earlier', parseDay)
  .addHelpText(
    'after',
    examples(
      'crema usage export -c crema.yaml',
      'crema usage export -c crema.yaml --format csv --from 2026-01-01 --to 2026-01-31',
    ),
  )
  .action(async ({ config, format, from, to }: ExportOptions, command: Command) => {
    if (from && to && from > to) command.error('error: --from is after --to');
    const { loadConfig } = await import('../../../ce-server/config/load.js');
    const { exportStoredUsage } = await import('../../../ce-server/usage/export.js');
    const { stateDir, accounting } = loadConfig(config).config;
    const chunks = exportStoredUsage(stateDir, format, { from, to }, warn, accounting.publish?.pastBenchmark);
    await pipeline(chunks, process.stdout, { end: false });
  });
