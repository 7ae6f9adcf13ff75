import { useRef, useState } from 'preact/hooks';
import { type Failure, failureOf } from './request.js';

/** Runs one change at a time, and keeps its failure to be shown. */
export function useAction() {
  const [state, setState] = useState<{ isBusy: boolean; failure?: Failure }>({ isBusy: false });
  const isRunning = useRef(false);

  function run(act: () => Promise<unknown>): void {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    void act()
      .then(() => undefined, failureOf)
      .then((failure) => {
        isRunning.current = false;
        setState({ isBusy: false, failure });
      });
  }
  return { ...state, run };
}
