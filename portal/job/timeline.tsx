import type { JobEvent } from '../../ce-server/rest/schemas.js';
import { dateTime, duration, secondsBetween } from '../format.js';
import { isLive, lookOf, STATES } from '../jobs/states.js';
import { Disclosure } from '../ui/disclosure.js';
import { Card } from '../ui/layout.js';

const LATEST = 12;

function Step({ event, until }: { event: JobEvent; until?: string }) {
  const { state, at, reason, exitCode } = event;
  const seconds = isLive(event) ? secondsBetween(at, until) : 0;
  return (
    <li data-tone={lookOf(event).tone}>
      <div class="row spread">
        <b>
          {STATES[state].step}
          {exitCode !== null && `, exit code ${exitCode}`}
        </b>
        {seconds >= 1 && <small>{duration(seconds)}</small>}
      </div>
      <small>
        <time dateTime={at}>{dateTime(at)}</time> · {state}
      </small>
      {reason && <p>{reason}</p>}
    </li>
  );
}

export function Timeline({ events }: { events: readonly JobEvent[] }) {
  const steps = events.map((event, index) => (
    <Step key={event.seq} event={event} until={events[index + 1]?.at} />
  ));
  return (
    <Card title="Timeline">
      {steps.length > LATEST && (
        <Disclosure label={`${steps.length - LATEST} earlier`}>
          <ol class="timeline">{steps.slice(0, -LATEST)}</ol>
        </Disclosure>
      )}
      <ol class="timeline">{steps.slice(-LATEST)}</ol>
    </Card>
  );
}
