import { accessSync, constants, existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { obstacleOf } from '../../accounting/publish/publish.js';
import { Warnings } from '../../accounting/warnings.js';
import { counted } from '../../base/counted.js';
import { messageOf } from '../../base/errors.js';
import { DAY_SECONDS, toSeconds } from '../../base/units.js';
import { openReceiver } from '../../ce-server/apel/receiver.js';
import { type PublishSettings, publishSettingsOf } from '../../ce-server/apel/settings.js';
import { Database } from '../../ce-server/store/database.js';
import { StoredOutbox } from '../../ce-server/store/outbox.js';
import { failure, type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';

/** Longer than any daily schedule leaves things waiting. */
const OVERDUE_DAYS = 2;
const isOverdue = (time: number) => time < toSeconds(Date.now()) - OVERDUE_DAYS * DAY_SECONDS;

export function* checkAccounting({ config }: Site): Generator<Finding> {
  const { benchmark, publish, blahLog } = config.accounting;
  const remedy =
    'set accounting.benchmark to the score of one core, such as { type: HEPscore23, value: 15.5 }';
  if (!benchmark) {
    yield publish
      ? failure('there is no benchmark, and a server that publishes does not start without one', remedy)
      : warning('there is no benchmark, and APEL refuses the records of jobs that end without one', remedy);
    return;
  }
  yield ok(`one core scores ${benchmark.value} in ${benchmark.type}`);
  if (!publish) return;
  if (blahLog !== undefined)
    yield warning(
      "jobs are published, and count twice if APEL's parser reads accounting.blahLog too",
      'keep one of accounting.publish and accounting.blahLog',
    );
  const settings = publishSettingsOf(config);
  if (settings.ams) yield checkCredentials(settings, settings.ams.host);
  for (const spool of [settings.spool, settings.cloudSpool]) if (spool !== undefined) yield checkSpool(spool);
  if (existsSync(join(config.stateDir, 'crema.db'))) yield* checkOutbox(settings);
}

function checkCredentials(settings: PublishSettings, host: string): Finding {
  try {
    openReceiver(settings);
    return ok(`messages for ${host} can be signed; it was not contacted`);
  } catch (error) {
    return warning(
      `nothing can be published: ${messageOf(error)}`,
      "mend that file, and let the server's account read it",
    );
  }
}

function checkSpool(spool: string): Finding {
  let nearest = spool;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(`${nearest}/`, constants.W_OK | constants.X_OK);
  } catch (error) {
    return warning(
      `nothing can be put into ${spool}: ${messageOf(error)}`,
      "make it a folder that the server's account and ssmsend can both write in",
    );
  }
  const names = nearest === spool ? readdirSync(spool, { recursive: true, encoding: 'utf8' }) : [];
  // A message's name begins with its time.
  const old = names.filter(
    (name) => /^[\da-f]{8}\/[\da-f]{14}$/.test(name) && isOverdue(parseInt(name.slice(9, 17), 16)),
  );
  return old.length === 0
    ? ok(`messages go to ${spool}`)
    : warning(
        `${counted(old.length, 'message')} in ${spool} waited for over ${OVERDUE_DAYS} days`,
        'see that ssmsend runs, with this folder as its path, and read its log',
      );
}

function* checkOutbox(settings: PublishSettings): Generator<Finding> {
  const [held, late] = [new Warnings(), new Warnings()];
  const db = Database.openToRead(settings.stateDir);
  let count = 0;
  try {
    const outbox = new StoredOutbox(db);
    for (const batch of outbox.batches(1000)) {
      for (const { record } of batch) {
        const obstacle = obstacleOf(record, settings);
        if (obstacle !== undefined) held.add(obstacle, record);
        else if (isOverdue(record.endTime)) late.add(`unpublished after ${OVERDUE_DAYS} days`, record);
      }
      count += batch.length;
    }
    const others = `${counted(outbox.months().length, 'month')} and ${counted([...outbox.cloudMessages()].length, 'cloud message')}`;
    yield ok(`the outbox has ${counted(count, 'record')}, ${others}`);
  } finally {
    db.close();
  }
  for (const message of held.messages())
    yield warning(`held back: ${message}`, 'do as it says; the next run then publishes them');
  for (const message of late.messages())
    yield warning(message, 'run crema usage publish, which says what stops them');
}
