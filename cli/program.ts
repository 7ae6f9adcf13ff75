// Commands import what is heavy only when they run, so that the client's start quickly and the server stays small.
import { Command } from 'commander';
import { VERSION } from '../base/package.js';
import { admin } from './commands/admin.js';
import { backup } from './commands/backup.js';
import { complete, completion } from './commands/completion.js';
import { connect } from './commands/connect.js';
import { cancel, resume, suspend } from './commands/control.js';
import { delegate } from './commands/delegate.js';
import { demo } from './commands/demo.js';
import { discover } from './commands/discover.js';
import { doctor } from './commands/doctor.js';
import { info } from './commands/info.js';
import { init } from './commands/init.js';
import { jdl } from './commands/jdl.js';
import { list } from './commands/list.js';
import { logs } from './commands/logs.js';
import { output } from './commands/output.js';
import { portal } from './commands/portal.js';
import { probe } from './commands/probe.js';
import { proxy } from './commands/proxy.js';
import { purge } from './commands/purge.js';
import { restore } from './commands/restore.js';
import { resubmit } from './commands/resubmit.js';
import { serve } from './commands/serve.js';
import { status } from './commands/status.js';
import { submit } from './commands/submit.js';
import { usage } from './commands/usage.js';
import { wait } from './commands/wait.js';
import { examples } from './options.js';

const GROUPS = {
  'Jobs:': [
    discover,
    submit,
    status,
    wait,
    output,
    logs,
    connect,
    portal,
    list,
    cancel,
    suspend,
    resume,
    resubmit,
    purge,
  ],
  'Files and credentials:': [jdl, proxy, delegate],
  'Sites:': [demo, init, doctor, serve, admin, probe, backup, restore, info, usage],
};

export const program = new Command('crema')
  .description('A grid computing element for GPU sites')
  .version(VERSION)
  .addHelpText(
    'after',
    examples(
      'crema demo',
      'id=$(crema submit -r ce.example.org:8443 disvis.jdl)',
      'crema wait $id && crema output $id --dir results',
    ),
  );
for (const [heading, commands] of Object.entries(GROUPS)) {
  for (const command of commands) program.addCommand(command.helpGroup(heading));
}
program.addCommand(completion.helpGroup('Commands:')).addCommand(complete, { hidden: true });

function configure(command: Command): void {
  command.exitOverride().showHelpAfterError('(add --help for usage and examples)');
  command.commands.forEach(configure);
}
configure(program);
