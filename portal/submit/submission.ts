// The submission that is under way. A long upload goes on while other pages are open.
import { type Failure, failureOf } from '../api/request.js';
import { go, jobLink, route } from '../route.js';
import { Store } from '../store.js';
import { draft } from './draft.js';
import { submit } from './submit.js';

type Submission =
  | { readonly step: 'sending'; readonly progress: string }
  | { readonly step: 'failed'; readonly failure: Failure }
  | { readonly step: 'sent'; readonly id: string };

export const submission = new Store<Submission | undefined>(undefined);

const isSending = () => submission.value?.step === 'sending';

export function forgetOutcome(): void {
  if (!isSending()) submission.set(undefined);
}
draft.subscribe(forgetOutcome);

export async function submitDraft(): Promise<void> {
  if (isSending()) return;
  // A tab that closes would leave the job waiting for its files.
  const over = new AbortController();
  addEventListener('beforeunload', (event) => event.preventDefault(), { signal: over.signal });
  try {
    const id = await submit(draft.value, (progress) => submission.set({ step: 'sending', progress }));
    const isAwaited = route.value.path === '/submit';
    submission.set(isAwaited ? undefined : { step: 'sent', id });
    if (isAwaited) go(jobLink(id));
  } catch (error) {
    submission.set({ step: 'failed', failure: failureOf(error) });
  } finally {
    over.abort();
  }
}
