import { useEffect } from 'preact/hooks';
import { pause, RETRY_MS } from '../api/pause.js';
import type { Failure } from '../api/request.js';
import { Refusal } from '../ui/feedback.js';
import { Code, Page } from '../ui/layout.js';
import { identify } from './session.js';

function Away({ failure }: { failure: Failure }) {
  useEffect(() => {
    const left = new AbortController();
    void pause(RETRY_MS, left.signal).then(() => (left.signal.aborted ? undefined : identify()));
    return () => left.abort();
  }, [failure]);
  return (
    <Page title="The CE is away" note="This page tries again by itself, and jobs keep running.">
      <Refusal failure={failure} />
    </Page>
  );
}

const Ways = ({ failure }: { failure?: Failure }) => (
  <Page title="Sign in" note={location.host}>
    <Refusal failure={failure} />
    <section class="stack close">
      <h2>With a proxy or a token</h2>
      <p>Run this where you have it, and open the link that it prints. A link works once.</p>
      <Code label="Command" text={`crema portal -r ${location.host}`} />
    </section>
    <section class="stack close">
      <h2>With a certificate</h2>
      <p>
        Import your grid certificate into this browser, and choose it when asked. If you have declined once,
        restart the browser to be asked again.
      </p>
      <div>
        <button onClick={() => location.reload()}>Try my certificate</button>
      </div>
    </section>
  </Page>
);

export const SignInPage = ({ failure }: { failure?: Failure }) => (
  <main class="entrance">
    <div class="brand">
      <img src="icon.svg" alt="" /> Crema
    </div>
    <div class="card">
      {failure && ['unreachable', 'unavailable'].includes(failure.code) ? (
        <Away failure={failure} />
      ) : (
        <Ways failure={failure} />
      )}
    </div>
  </main>
);
