import { Command } from 'commander';
import { configOption, examples } from '../options.js';
import { untilSignalled } from '../signals.js';

async function start(configFile: string) {
  const { loadConfig } = await import('../../ce-server/config/load.js');
  const { startServer } = await import('../../ce-server/server.js');
  return startServer(loadConfig(configFile));
}

export const serve = new Command('serve')
  .description('run the CE until SIGTERM, which lets requests finish; SIGHUP reloads the configuration')
  .addOption(configOption().makeOptionMandatory())
  .addHelpText('after', examples('crema serve -c /etc/crema/crema.yaml'))
  .action(async ({ config }: { config: string }) => {
    const hurry = new AbortController();
    const signalled = untilSignalled();
    void signalled.then(untilSignalled).then(() => hurry.abort());
    const starting = start(config);
    // From the first moment, since it would else end the process.
    process.on(
      'SIGHUP',
      () =>
        void starting.then(
          ({ reload }) => reload(),
          () => undefined,
        ),
    );
    const server = await starting;
    await signalled;
    await server.stop(hurry.signal);
    // A batch command may still be hanging, and everything is on disk.
    process.exit();
  });
