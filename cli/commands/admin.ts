import { Command } from 'commander';
import { counted } from '../../base/counted.js';
import { CremaError } from '../../base/errors.js';
import type * as api from '../../ce-server/rest/schemas.js';
import { parseCeAddress, parseJobId } from '../../client/address.js';
import type { Ask } from '../admin/connection.js';
import { printStory } from '../admin/story.js';
import { formatTime } from '../jobs.js';
import {
  type CommonOptions,
  configOption,
  examples,
  jobArgument,
  jsonOption,
  resourceOption,
} from '../options.js';
import { note, print, printFields, printJson, printTable, warn } from '../terminal.js';

interface Options extends CommonOptions {
  readonly config?: string;
}

const ON_HOST = '-c /etc/crema/crema.yaml';

const subcommand = (name: string, description: string, ...lines: string[]) =>
  new Command(name)
    .description(description)
    .addOption(configOption())
    .addOption(resourceOption())
    .addOption(jsonOption())
    .addHelpText('after', examples(...lines.map((line) => `crema admin ${name} ${line}`)))
    .hook('preAction', (command) => {
      if (
        command.getOptionValue('config') !== undefined &&
        command.getOptionValueSource('resource') === 'cli'
      )
        command.error("error: give -c on the CE's host, or -r from elsewhere, but not both");
    });

async function connect({ config, resource }: Options, url?: string): Promise<Ask> {
  const { onHost, overHttps } = await import('../admin/connection.js');
  return config === undefined ? overHttps(url ?? parseCeAddress(resource).url) : onHost(config);
}

/** Prints the result as JSON, or else for people. */
function show<Result>({ json }: Options, result: Result, forPeople: (result: Result) => void): void {
  (json ? printJson : forPeople)(result);
}

const healthOf = (ask: Ask) => ask<api.HealthDetails>({ path: '/admin/health' });
const bansOf = async (ask: Ask) => (await ask<{ bans: api.Ban[] }>({ path: '/admin/bans' })).bans;

const health = subcommand(
  'health',
  'say what each check finds; exit with 1 unless all are ok',
  ON_HOST,
).action(async (options: Options) => {
  const details = await healthOf(await connect(options));
  if (details.status !== 'ok') process.exitCode = 1;
  show(options, details, ({ version, startedAt, submissionEnabled, liveJobs, checks }) => {
    const intake = submissionEnabled ? 'takes jobs' : 'is drained';
    print(
      `Crema ${version}, up since ${formatTime(startedAt)}, ${intake} and has ${counted(liveJobs, 'live job')}.`,
    );
    printTable(checks.map(({ name, status, message }) => [`  ${status}`, name, message]));
  });
});

const setSubmission = (enabled: boolean) => async (options: Options) => {
  const ask = await connect(options);
  await ask({ method: 'PUT', path: '/submission', json: { enabled } });
  const { submissionEnabled, liveJobs } = await healthOf(ask);
  show(options, { submissionEnabled, liveJobs }, () =>
    print(
      enabled
        ? 'The CE takes jobs.'
        : `The CE takes no new jobs, and has ${counted(liveJobs, 'live job')} left.`,
    ),
  );
};

const drain = subcommand(
  'drain',
  'refuse new jobs, also after a restart, and let the others end',
  ON_HOST,
  '-r ce.example.org:8443',
).action(setSubmission(false));

const undrain = subcommand('undrain', 'take new jobs again', ON_HOST).action(setSubmission(true));

const ban = subcommand(
  'ban',
  'keep a user or a group out, and cancel their waiting jobs',
  `${ON_HOST} "/DC=org/DC=example/CN=Some User" --reason "stolen key"`,
  `${ON_HOST} /biomed/Role=pilot`,
)
  .argument('<name>', 'a DN, a /VO, an FQAN or ISSUER,SUBJECT; * stands for any text')
  .option('--reason <text>', 'a note for administrators')
  .action(async (name: string, options: Options & { reason?: string }) => {
    const ask = await connect(options);
    const added = await ask<api.Ban>({
      method: 'POST',
      path: '/admin/bans',
      json: { name, reason: options.reason },
    });
    show(options, added, () => {
      print(`Banned ${added.name}, as ban ${added.id ?? ''}.`);
      note('Jobs that wait are being cancelled. Those that run go on until you cancel them.');
    });
  });

const unban = subcommand('unban', 'lift a ban', `${ON_HOST} /biomed/Role=pilot`, `${ON_HOST} 3`)
  .argument('<name>', 'its name or its number, as crema admin bans lists them')
  .action(async (wanted: string, options: Options) => {
    const ask = await connect(options);
    const fold = (name: string) =>
      name
        .trim()
        .replace(/^"(.*)"$/, '$1')
        .normalize()
        .toLowerCase();
    const all = await bansOf(ask);
    const name = fold(all.find(({ id }) => String(id) === wanted)?.name ?? wanted);
    const matching = all.filter((each) => fold(each.name) === name);
    if (matching.length === 0)
      throw new CremaError('not-found', `there is no ban ${wanted}; crema admin bans lists those in force`);
    const lifted = matching.filter(({ id }) => id !== null);
    for (const { id } of lifted) await ask({ method: 'DELETE', path: `/admin/bans/${id ?? ''}` });
    show(options, lifted, () => lifted.forEach((each) => print(`Lifted the ban on ${each.name}.`)));
    const line = matching.find(({ id }) => id === null);
    if (line)
      throw new CremaError('conflict', `${line.name} is still banned by ${line.by}; remove that line`);
  });

const bans = subcommand('bans', "list the bans in force, the ban file's included", ON_HOST).action(
  async (options: Options) =>
    show(options, await bansOf(await connect(options)), (all) => {
      if (all.length === 0) return note('Nobody is banned.');
      printTable([
        ['BAN', 'NAME', 'SINCE', 'BY', 'REASON'],
        ...all.map(({ id, name, at, by, reason }) => [
          String(id ?? 'file'),
          name,
          at ? formatTime(at) : '',
          by,
          reason ?? '',
        ]),
      ]);
    }),
);

const job = subcommand(
  'job',
  "tell a job's whole story: owner, events, attempts, usage and audit trail",
  `${ON_HOST} CREAM123456789`,
)
  .addArgument(jobArgument())
  .option('--script', 'also print its batch script')
  .action(async (given: string, options: Options & { script?: boolean }) => {
    const { id, url } = parseJobId(given);
    const ask = await connect(options, url);
    show(options, await ask<api.JobStory>({ path: `/admin/jobs/${id}` }), (story) =>
      printStory(story, options.script),
    );
  });

const outbox = subcommand('outbox', 'show the usage that APEL has not had yet', ON_HOST, `${ON_HOST} --send`)
  .option('--send', 'publish it first; exit with 1 if anything is left')
  .action(async (options: Options & { send?: boolean }) => {
    const ask = await connect(options);
    const run = options.send && (await ask<api.PublishRun>({ method: 'POST', path: '/admin/outbox/send' }));
    if (run && run.failures.length + run.held.length > 0) process.exitCode = 1;
    show(options, await ask<api.OutboxStatus>({ path: '/admin/outbox' }), printOutbox);
  });

function printOutbox(status: api.OutboxStatus): void {
  const { destination, records, cloudMessages, lastRun } = status;
  if (destination === null) return print('This site publishes no usage: it has no accounting.publish.');
  const timeOf = (iso: string | null) => iso && formatTime(iso);
  print(`To ${destination}`);
  printFields([
    [
      'Waiting',
      counted(records, 'record') + (cloudMessages > 0 ? `, ${counted(cloudMessages, 'cloud message')}` : ''),
    ],
    ['Oldest', timeOf(status.oldestAt)],
    [
      'Last run',
      lastRun ? `${formatTime(lastRun.at)}, sent ${counted(lastRun.records, 'record')}` : 'none yet',
    ],
    ['Last success', timeOf(status.lastSuccessAt)],
    ['Last error', status.lastError],
    ['Next run', timeOf(status.nextRunAt)],
    ...(lastRun?.held ?? []).map((reason) => ['Held back', reason] as const),
  ]);
}

const reload = subcommand(
  'reload',
  'have the server read its configuration again; a wrong one changes nothing',
  ON_HOST,
).action(async (options: Options) => {
  const ask = await connect(options);
  show(
    options,
    await ask<api.Reload>({ method: 'POST', path: '/admin/reload' }),
    ({ applied, needRestart }) => {
      print(
        applied.length > 0
          ? `Reloaded: ${applied.join(', ')}.`
          : 'Reloaded; no setting in force has changed.',
      );
      if (needRestart.length > 0)
        warn(`changed, and not in force until a restart: ${needRestart.join(', ')}`);
    },
  );
});

export const admin = new Command('admin')
  .description(
    'run a CE: on its host with -c and no credential, or from elsewhere as one of its users.admins',
  )
  .addHelpText(
    'after',
    examples(
      `crema admin health ${ON_HOST}`,
      `crema admin drain ${ON_HOST}`,
      'crema admin job https://ce.example.org:8443/CREAM123456789',
    ),
  );
for (const command of [health, drain, undrain, ban, unban, bans, job, outbox, reload])
  admin.addCommand(command);
