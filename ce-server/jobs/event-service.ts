import type { Caller } from '../gate.js';
import type { EventScope, JobEvent } from '../store/events.js';
import type { Store } from '../store/store.js';
import { requireRight, visibleJob } from './access.js';
import type { JobState } from './states.js';

const PAGE = 500;
/** Less, since a reader looks up each event's job. */
const SEARCH_PAGE = 100;
const HEARTBEAT_MS = 15_000;

interface EventFilter {
  readonly firstSeq?: number;
  readonly lastSeq?: number;
  readonly since?: number;
  readonly until?: number;
  readonly states?: readonly JobState[];
}

const scopeOf = ({ isAdmin, identity }: Caller): EventScope => (isAdmin ? 'all' : { owner: identity.owner });

/** Reads the event log. */
export class EventService {
  constructor(private readonly store: Store) {}

  /** Digits that differ for another database, in which the numbers of events begin anew. */
  get logId(): string {
    return String(parseInt(this.store.meta('instance'), 16));
  }

  history(caller: Caller, id: string): JobEvent[] {
    return this.store.events.after(0, { job: visibleJob(this.store, caller, id).seq }, -1);
  }

  /** The first of the caller's events that match. They come in pages, some empty, so that the reader can pause. */
  *search(caller: Caller, filter: EventFilter, limit: number): Generator<JobEvent[]> {
    requireRight(caller, 'read');
    const { events, jobs } = this.store;
    const { firstSeq = 0, lastSeq = Infinity, since = -Infinity, until = Infinity, states } = filter;
    const isDated = since > -Infinity || until < Infinity;
    const matches = ({ seq, id, at, state }: JobEvent) =>
      seq <= lastSeq &&
      at >= since &&
      at < until &&
      (states?.includes(state) ?? true) &&
      !jobs.byId(id)?.purged;
    for (let cursor = firstSeq - 1, wanted = limit; cursor < lastSeq && wanted > 0;) {
      if (isDated) cursor = events.skip(cursor, scopeOf(caller), since, until);
      const page = events.after(cursor, scopeOf(caller), SEARCH_PAGE);
      const found = page.filter(matches).slice(0, wanted);
      yield found;
      wanted -= found.length;
      cursor = page.at(-1)?.seq ?? Infinity;
    }
  }

  /**
   * Batches of the caller's events as they happen, and an empty batch when there have been none for a while.
   * Unless `after` says otherwise, one job's events begin with its first, and all jobs' with the next.
   */
  follow(
    caller: Caller,
    { job, after }: { job?: string; after?: number },
    signal: AbortSignal,
  ): AsyncIterable<JobEvent[]> {
    const { store } = this;
    const scope = (): EventScope => {
      if (job !== undefined) return { job: visibleJob(store, caller, job).seq };
      return scopeOf(caller);
    };
    // A refusal must come now, while it can still be an answer.
    requireRight(caller, 'read');
    scope();
    let cursor = after ?? (job === undefined ? store.events.lastSeq() : 0);

    return (async function* () {
      for (let beatAt = 0; !signal.aborted;) {
        const events = store.events.after(cursor, scope(), PAGE);
        if (events.length === 0 && Date.now() < beatAt) {
          await store.db.nextCommit(beatAt - Date.now(), signal);
          continue;
        }
        cursor = events.at(-1)?.seq ?? cursor;
        beatAt = Date.now() + HEARTBEAT_MS;
        yield events;
      }
    })();
  }
}
