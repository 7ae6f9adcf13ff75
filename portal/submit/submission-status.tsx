import { useLayoutEffect } from 'preact/hooks';
import { sentence } from '../format.js';
import { jobLink } from '../route.js';
import { useStore } from '../store.js';
import { Notice, Refusal } from '../ui/feedback.js';
import { forgetOutcome, submission, submitDraft } from './submission.js';

export function SubmitButton() {
  const now = useStore(submission);
  // What was seen here is no news on the next page.
  useLayoutEffect(() => forgetOutcome, []);
  return (
    <>
      {now?.step === 'failed' && <Refusal title="Not submitted" failure={now.failure} />}
      <div class="row">
        <button class="primary" aria-disabled={now?.step === 'sending'} onClick={() => void submitDraft()}>
          Submit job
        </button>
        <span class="note" role="status">
          {now?.step === 'sending' ? now.progress : 'or Ctrl+Enter. A job from a browser has no proxy.'}
        </span>
      </div>
    </>
  );
}

/** For the other pages. */
export function SubmissionNotice() {
  const now = useStore(submission);
  if (!now) return null;
  if (now.step === 'sending') return <Notice tone="busy">{now.progress}</Notice>;
  const isSent = now.step === 'sent';
  return (
    <Notice tone={isSent ? 'good' : 'bad'} title={isSent ? 'Submitted' : 'Not submitted'}>
      <p>{isSent ? <a href={jobLink(now.id)}>{now.id}</a> : sentence(now.failure.message)}</p>
      <button onClick={forgetOutcome}>Dismiss</button>
    </Notice>
  );
}
