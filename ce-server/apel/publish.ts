import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { spanOf } from '../../accounting/months.js';
import { checkMessage, type Outcome, Publication, type Receiver } from '../../accounting/publish/publish.js';
import { CremaError, within } from '../../base/errors.js';
import { Database } from '../store/database.js';
import { thaw } from '../store/frozen-months.js';
import { type Lock, tryLock } from '../store/lock.js';
import { StoredOutbox } from '../store/outbox.js';
import { Store } from '../store/store.js';
import { Journal } from './journal.js';
import { NO_CLOUD_SPOOL, openReceiver } from './receiver.js';
import type { PublishSettings } from './settings.js';

/** What to put into the outbox first. It stays there until it is published, in this run or a later one. */
export interface Additions {
  /** The UTC days whose records are to be sent again. */
  readonly again?: { readonly from: Date; readonly to: Date };
  /** The totals of those days' months are to be sent even if a restore has frozen them. */
  readonly replaceTotals?: boolean;
  /** Whole messages, each of at most 1000 records. */
  readonly cloudMessages?: readonly string[];
}

const LOCK_PATIENCE_MS = 60_000;
const NONE_TO_REPUBLISH =
  'there is no record of those days to republish: no job ended then, or it was longer ago than retention.usageDays';

/** Publishes what is due, beside a server or without one. It blocks, so a server runs it in another process. */
export async function publishUsage(
  settings: PublishSettings,
  { again, replaceTotals, cloudMessages = [] }: Additions = {},
): Promise<Outcome> {
  cloudMessages.forEach(checkMessage);
  if (cloudMessages.length > 0 && !(settings.ams ?? settings.cloudSpool))
    throw new CremaError('invalid-config', NO_CLOUD_SPOOL);
  const receiver = openReceiver(settings);
  const db = within('unavailable', `cannot open the outbox in ${settings.stateDir}`, () =>
    Database.openToWrite(settings.stateDir),
  );
  let lock: Lock | undefined;
  try {
    const outbox = new StoredOutbox(db);
    await outbox.addCloudMessages(cloudMessages);
    lock = await takeTurn(settings.stateDir);
    const store = new Store(db);
    const journal = new Journal(settings, store);
    const recovered = await journal.recover();
    if (again && replaceTotals) await db.write(() => thaw(store, spanOf(again, settings.format)));
    await journal.write();
    journal.prune();
    // A summary also counts the records that a server has sealed a moment ago.
    const journalled: Receiver = (message, channel) => journal.write().then(() => receiver(message, channel));
    const isInVain = again && !(await outbox.reopen(spanOf(again, settings.format)));
    const outcome = await new Publication(outbox, journalled, settings).run();
    const notes = [
      ...(recovered > 0
        ? [`the database lacked published records, and got ${recovered} back from the journal`]
        : []),
      ...(isInVain ? [NONE_TO_REPUBLISH] : []),
    ];
    const whole = { ...outcome, warnings: [...notes, ...outcome.warnings] };
    await outbox.noteRun({ ...whole, at: Date.now() });
    return whole;
  } finally {
    db.close();
    lock?.close();
  }
}

/** Of two publishers at once, the one with the older summary could be the last to arrive. */
async function takeTurn(stateDir: string): Promise<Lock> {
  const deadline = Date.now() + LOCK_PATIENCE_MS;
  while (Date.now() < deadline) {
    // Each try sleeps in SQLite for up to a second.
    const lock = tryLock(join(stateDir, 'publish.lock'));
    if (lock) return lock;
    await nextTurn();
  }
  throw new CremaError(
    'conflict',
    `another process has been publishing from ${stateDir} for a minute; try again when it is done`,
  );
}
