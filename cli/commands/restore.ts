import { Command } from 'commander';
import { monthNameOf } from '../../accounting/months.js';
import { counted } from '../../base/counted.js';
import type { Consent, Restored } from '../../ce-server/backup/restore.js';
import { configOption, examples, jsonOption } from '../options.js';
import { print, printFields, printJson, warn } from '../terminal.js';

export const restore = new Command('restore')
  .description("put a backup into a stopped CE's state folder; no job runs again")
  .argument('<folder>', 'what crema backup has made')
  .addOption(configOption().makeOptionMandatory())
  .option('--replace', 'put aside the database that is there')
  .option(
    '--moved',
    'the CE has another host name, port or sandboxDir now, and the old one has gone for good',
  )
  .addOption(jsonOption())
  .addHelpText('after', examples('crema restore -c /etc/crema/crema.yaml /backup/crema-2026-01-31T0300'))
  .action(async (folder: string, options: Consent & { config: string; json?: boolean }) => {
    const { loadConfig } = await import('../../ce-server/config/load.js');
    const { restoreBackup } = await import('../../ce-server/backup/restore.js');
    const { config } = loadConfig(options.config);
    const restored = await restoreBackup(config, folder, options);
    if (options.json) printJson(restored);
    else printSummary(restored, config.stateDir);
    for (const warning of warningsOf(restored, config.stateDir)) if (warning) warn(warning);
  });

function printSummary(restored: Restored, stateDir: string): void {
  const { takenAt, submitted, waiting, laterJobs, records, replaced } = restored;
  print(`Restored ${stateDir} as it was at ${takenAt}. Start the server now.`);
  printFields([
    ['In the batch system then', `${counted(submitted, 'job')}: followed on`],
    [
      'Not yet submitted then',
      `${counted(waiting, 'job')}: followed on if found, else ABORTED; never submitted`,
    ],
    ['Accepted since', 'forgotten: any that are in the batch system run on, and are not accounted'],
    ['Their batch names', `${laterJobs.prefix}N_*, with N from ${laterJobs.from} to ${laterJobs.to}`],
    [
      'Usage records since',
      `${records.fromJournal} from the journal, ${records.fromReplaced} more from the old database`,
    ],
    ['The old database', replaced],
  ]);
}

function warningsOf(restored: Restored, stateDir: string): (string | false)[] {
  const { damage, frozenMonths, cloudMessagesDropped, isSubmissionDisabled, formerUid } = restored;
  return [
    damage !== undefined && `the old database could not be read to its end: ${damage}`,
    frozenMonths.length > 0 &&
      `APEL may have had records that are lost here, since the journal of published usage is missing or incomplete. ` +
        `So it keeps the summaries and counts that it has for ${frozenMonths.map(monthNameOf).join(', ')}, and gets no new ones; ` +
        'crema usage republish --replace-totals overrides that',
    cloudMessagesDropped > 0 &&
      `${counted(cloudMessagesDropped, 'cloud message')} in the backup's outbox may be outdated, and will not be sent; run crema usage cloud again`,
    isSubmissionDisabled && 'submission was disabled at the backup, and still is',
    formerUid !== undefined &&
      `the backup's server ran as uid ${formerUid}, and ${stateDir} belongs to another account; chown it and the new files if the server's account is not that one`,
  ];
}
