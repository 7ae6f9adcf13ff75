// A poll concerns every attempt, and few of them have changed. This finds those few, without holding the others' records.
import { addTo } from '../../base/group.js';
import { throughTurns } from '../../base/turns.js';
import type { Adapter, BatchJob, BatchLive } from '../../blah/adapter.js';
import type { Outline } from '../store/attempts.js';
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

/** Polls for these attempts, and gives those that need something done. */
export async function sightingsOf(adapter: Adapter, outlines: readonly Outline[]): Promise<Sighting[]> {
  const all = await adapter.poll(outlines);
  const byTag = new Map<string, BatchJob[]>();
  const sightings: Sighting[] = [];
  function* sift() {
    for (const found of all) {
      addTo(byTag, found.tag, found);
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
