import { setImmediate } from 'node:timers';

const TURN_MS = 10;

/** Of the present turn of the event loop, which all long work shares: many bulk requests stall no longer than one. */
let turnEnd: number | undefined;
const paused: (() => void)[] = [];

function isTurnOver(): boolean {
  if (turnEnd !== undefined) return performance.now() >= turnEnd;
  turnEnd = performance.now() + TURN_MS;
  setImmediate(() => {
    turnEnd = undefined;
    // The first to pause is the one that used the turn up.
    for (const resume of [...paused.splice(1), ...paused.splice(0)]) resume();
  });
  return false;
}

const pause = () => new Promise<void>((resume) => paused.push(resume));

/** For work that cannot pause: does it in a turn that has time left. */
export async function inOwnTurn<T>(work: () => T): Promise<T> {
  while (isTurnOver()) await pause();
  return work();
}

/** Runs a generator to its end, and lets the event loop answer requests every few milliseconds meanwhile. */
export async function throughTurns<T>(items: Iterable<T>, use?: (item: T) => void): Promise<void> {
  for (const item of items) {
    use?.(item);
    if (isTurnOver()) await pause();
  }
}

/** Likewise, and collects what it makes. */
export async function inTurns<T>(items: Iterable<T>): Promise<T[]> {
  const all: T[] = [];
  await throughTurns(items, (item) => all.push(item));
  return all;
}

/** Begins all, in turns, without waiting for any: they then share commits, and the wait for the batch system. */
export async function together<T, R>(items: Iterable<T>, begin: (item: T) => Promise<R>): Promise<R[]> {
  const begun: Promise<R>[] = [];
  await throughTurns(items, (item) => begun.push(begin(item)));
  return Promise.all(begun);
}
