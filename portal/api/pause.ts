/** After a failure that may pass. */
export const RETRY_MS = 3000;

/** Waits `ms`, and then for as long as nobody looks at the tab. An abort ends it at once. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const over = new AbortController();
    const end = () => {
      over.abort();
      clearTimeout(timer);
      resolve();
    };
    const endIfSeen = () => {
      if (!document.hidden) end();
    };
    const timer = setTimeout(endIfSeen, ms);
    document.addEventListener('visibilitychange', endIfSeen, { signal: over.signal });
    signal.addEventListener('abort', end, { signal: over.signal });
  });
}
