import { TryLater } from '../../base/try-later.js';
import { formatBytes, MiB } from '../../base/units.js';

interface TrafficLimits {
  readonly requests: number;
  readonly perUser: { readonly requests: number };
}

/** One request, for as long as it is worked on. */
export interface Visit {
  /** Throws unless there is room for its body, of which this much is in memory by now. */
  readonly hold: (bodyBytes: number) => void;
  /** Likewise for the jobs that it submits, which take more memory than their descriptions. */
  readonly holdJobs: (count: number) => void;
  /** Gives back all that it holds. Calling it again does nothing. */
  readonly leave: () => void;
}

interface Tally {
  requests: number;
  bytes: number;
}

const MAX_BYTES = 128 * MiB;
const MAX_BYTES_PER_USER = 64 * MiB;
/** So much of a body is not counted, so that large requests never keep out a cancellation. */
const FREE_BYTES = 16 * 1024;
const BYTES_PER_JOB = 4 * 1024;
const RETRY_SECONDS = 1;

const ownLimit = (what: string) =>
  new TryLater(
    'limit-reached',
    `you are at this CE's limit of ${what} under way for one user; send fewer at once`,
    RETRY_SECONDS,
  );
const siteLimit = (what: string) =>
  new TryLater(
    'unavailable',
    `this CE is at its limit of ${what} under way; try again shortly`,
    RETRY_SECONDS,
  );

/** Bounds the requests that are under way, so that a CE which cannot keep up says so rather than swells. */
export class Traffic {
  readonly #all: Tally = { requests: 0, bytes: 0 };
  readonly #users = new Map<string, Tally>();

  constructor(private readonly limits: TrafficLimits) {}

  enter(owner: string): Visit {
    const { requests, perUser } = this.limits;
    const [all, own] = [this.#all, this.#users.get(owner) ?? { requests: 0, bytes: 0 }];
    if (own.requests >= perUser.requests) throw ownLimit(`${perUser.requests} requests`);
    if (all.requests >= requests) throw siteLimit(`${requests} requests`);
    if (own.requests++ === 0) this.#users.set(owner, own);
    all.requests++;

    let heldBytes = 0;
    let hasLeft = false;
    const addBytes = (bytes: number) => {
      heldBytes += bytes;
      own.bytes += bytes;
      all.bytes += bytes;
    };
    const hold = (bytes: number) => {
      const more = bytes - FREE_BYTES - heldBytes;
      if (more <= 0 || hasLeft) return;
      if (own.bytes + more > MAX_BYTES_PER_USER)
        throw ownLimit(`${formatBytes(MAX_BYTES_PER_USER)} for requests`);
      if (all.bytes + more > MAX_BYTES) throw siteLimit(`${formatBytes(MAX_BYTES)} for requests`);
      addBytes(more);
    };
    return {
      hold,
      holdJobs: (count) => hold(heldBytes + count * BYTES_PER_JOB),
      leave: () => {
        if (hasLeft) return;
        hasLeft = true;
        addBytes(-heldBytes);
        all.requests--;
        if (--own.requests === 0) this.#users.delete(owner);
      },
    };
  }
}
