// A poll concerns every attempt, and few of them have changed. This finds those few, without holding the others' records.
import { addTo } from '../../base/group.js';
import { throughTurns } from '../../base/turns.js';
import type { Adapter, BatchJob, BatchLive, BatchRef } from '../../blah/adapter.js';
import type { Outline } from '../store/attempts.js';
import type { Store } from '../store/store.js';
import { isFinal } from './states.js';

/** An attempt as it was before the poll began, and the batch jobs that the poll showed of it. */
export interface Sighting {
  readonly outline: Outline;
  readonly listed: readonly BatchJob[];
}

/** Whether a live batch job differs from what is on record. */
export function isNews({ state, reason, hasStarted }: Outline, found: BatchLive): boolean {
  if (!hasStarted && found.state === 'running') return true;
  if (found.state === 'unknown' || isFinal(state)) return false;
  const isHeld = found.state === 'held' || found.state === 'suspended';
  return isHeld !== (state === 'HELD') || (found.reason ?? null) !== reason;
}

function isUneventful(outline: Outline, listed: readonly BatchJob[]): boolean {
  const [found] = listed;
  if (!found || listed.length > 1 || found.batchId !== outline.batchId || found.state === 'ended')
    return false;
  const mayHaveExpired = found.state === 'queued' && (outline.proxyExpiresAt ?? Infinity) <= Date.now();
  return !outline.isEnding && !mayHaveExpired && !isNews(outline, found);
}

/**
 * A batch system that has crashed may give an attempt's id to the account's next. To an adapter that was not asked about
 * the second, that looks like the first under a new name.
 */
export function isAnothers({ attempts }: Store, { renamedTo, account, batchId }: BatchRef): boolean {
  const named = renamedTo === undefined ? undefined : attempts.byTag(renamedTo);
  if (!named) return false;
  return named.account === account && (named.phase === 'submitting' || named.batchId === batchId);
}

/** Polls for these attempts, and gives those that need something done. */
export async function sightingsOf(
  store: Store,
  adapter: Adapter,
  outlines: readonly Outline[],
): Promise<Sighting[]> {
  const all = await adapter.poll(outlines);
  const byTag = new Map<string, BatchJob[]>();
  const sightings: Sighting[] = [];
  function* sift() {
    for (const found of all) {
      if (!isAnothers(store, found)) addTo(byTag, found.tag, found);
      yield;
    }
    for (const outline of outlines) {
      const listed = byTag.get(outline.tag) ?? [];
      // A parsed field is a slice of the command's output, and would keep all of that in memory while it waits.
      if (!isUneventful(outline, listed)) sightings.push({ outline, listed: structuredClone(listed) });
      yield;
    }
  }
  await throughTurns(sift());
  return sightings;
}
