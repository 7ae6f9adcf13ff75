import { Command, InvalidArgumentError, Option } from 'commander';
import { BATCH_TYPES } from '../../blah/types.js';
import type { InitOptions } from '../init/site.js';
import { examples } from '../options.js';

const matching = (pattern: RegExp, rule: string) => (text: string) => {
  if (pattern.test(text)) return text;
  throw new InvalidArgumentError(rule);
};

export const init = new Command('init')
  .description(
    'write a working configuration for the batch system that is here, a sudo rule and a systemd unit',
  )
  .argument('<dir>', 'the folder to write them in')
  .addOption(
    new Option('--lrms <type>', 'the batch system; by default the one whose programs are in PATH').choices(
      BATCH_TYPES,
    ),
  )
  .option(
    '--site <name>',
    "the site's name, as in GOCDB",
    matching(/^[\w.-]+$/, 'It may hold only letters, digits, "_", "." and "-".'),
    'MY-SITE',
  )
  .option(
    '--state-dir <dir>',
    'for the database, on a local disk; by default DIR/state, or /var/lib/crema if DIR is in /etc',
  )
  .option('--sandbox-dir <dir>', 'a folder that the worker nodes share; without one, files travel over HTTPS')
  .option(
    '--trial [account]',
    'make a CA and one user, who runs as this account; the default if there is no host certificate',
    matching(/^(?!root$)[a-z_][\w.-]{0,31}$/i, "It must be an account's name, and not root."),
  )
  .option('--no-trial', 'use /etc/grid-security, even if it is still empty')
  .addHelpText(
    'after',
    examples('crema init site', 'crema init /etc/crema --site MY-SITE --sandbox-dir /shared/crema'),
  )
  .action(async (dir: string, options: InitOptions) => {
    const { initSite } = await import('../init/site.js');
    await initSite(dir, options);
  });
