import { Command } from 'commander';
import { messageOf } from '../../base/errors.js';
import { DAY_SECONDS } from '../../base/units.js';
import { parseSources } from '../../client/discovery/sources.js';
import { examples, numberUpTo, resourceOption } from '../options.js';
import { report } from '../probe/report.js';
import type { ProbeOptions } from '../probe/run.js';

const seconds = numberUpTo(DAY_SECONDS);

export const probe = new Command('probe')
  .description(
    'take a job through a CE, for Nagios: exit with 0 (OK), 1 (WARNING), 2 (CRITICAL) or 3 (UNKNOWN)',
  )
  .addOption(resourceOption())
  .option('--gpu [model]', 'ask for a GPU, and check that the job gets one')
  .option('--ldap <url>', 'also check that this CE or BDII publishes it: ldap://HOST:PORT')
  .option('-w, --warning <seconds>', 'warn if it takes longer', seconds)
  .option('-t, --timeout <seconds>', 'end within this time, cleaning up included', seconds, 600)
  // To Nagios, the usual 2 would say that the CE is down.
  .configureOutput({
    outputError: (text) => report([{ state: 'UNKNOWN', text: text.replace(/^error: /, '') }]),
  })
  .addHelpText(
    'after',
    examples(
      'crema probe -r ce.example.org:8443',
      'crema probe -r ce.example.org:8443/cream-slurm-gpu --gpu --ldap ldap://ce.example.org:2170 -w 120 -t 300',
    ),
  )
  .action(async (options: ProbeOptions) => {
    try {
      if (options.ldap !== undefined) parseSources([options.ldap]);
      await (await import('../probe/run.js')).runProbe(options);
    } catch (error) {
      report([{ state: 'UNKNOWN', text: messageOf(error) }]);
    }
    // A request to a CE that hangs would keep the process.
    process.stdout.write('', () => process.exit());
  });
