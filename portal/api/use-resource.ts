import { useEffect, useRef, useState } from 'preact/hooks';
import { type Query, withQuery } from '../route.js';
import { pause, RETRY_MS } from './pause.js';
import { type Failure, failureOf, get } from './request.js';

const PASSING = ['unreachable', 'unavailable', 'limit-reached', 'unauthenticated'];
/** However slow the CE is, an open page keeps it busy for a fifth of the time at most. */
const REST_FACTOR = 4;

export interface Resource<T> {
  readonly data?: T;
  readonly failure?: Failure;
  /** The data answer an earlier question, and the new answer is on its way. */
  readonly isStale: boolean;
  readonly reload: () => void;
}

/** How long until the next look, if there is to be one. */
type Refresh<T> = number | ((data: T) => number | undefined);

/** Loads whenever `key` changes, and again after passing failures, through which the last data stay. */
export function useLoaded<T>(
  key: string,
  load: (signal: AbortSignal) => Promise<T>,
  refreshMs?: Refresh<T>,
): Resource<T> {
  const [state, setState] = useState<{ key?: string; data?: T; failure?: Failure }>({});
  const [round, setRound] = useState(0);
  const latest = useRef({ load, refreshMs });
  latest.current = { load, refreshMs };

  useEffect(() => {
    const left = new AbortController();
    const { signal } = left;
    async function look(): Promise<number | undefined> {
      const { load, refreshMs } = latest.current;
      try {
        const data = await load(signal);
        if (!signal.aborted) setState({ key, data });
        return typeof refreshMs === 'function' ? refreshMs(data) : refreshMs;
      } catch (error) {
        const failure = failureOf(error);
        const isPassing = PASSING.includes(failure.code);
        if (!signal.aborted)
          setState((old) => ({ key, failure, data: isPassing && old.key === key ? old.data : undefined }));
        return isPassing ? RETRY_MS : undefined;
      }
    }
    void (async () => {
      while (!signal.aborted) {
        const startedAt = performance.now();
        const waitMs = await look();
        if (waitMs === undefined) return;
        await pause(
          Math.max(waitMs, Math.min(30_000, REST_FACTOR * (performance.now() - startedAt))),
          signal,
        );
      }
    })();
    return () => left.abort();
  }, [key, round]);

  const isStale = state.key !== key;
  return {
    data: state.data,
    failure: isStale ? undefined : state.failure,
    isStale,
    reload: () => setRound((last) => last + 1),
  };
}

export const useResource = <T>(path: string, query?: Query, refreshMs?: Refresh<T>) =>
  useLoaded(withQuery(path, query), (signal) => get<T>(path, query, signal), refreshMs);
