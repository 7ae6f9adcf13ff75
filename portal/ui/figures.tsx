// Single values, and lists of them.
import type { ComponentChildren } from 'preact';
import { dateTime, relative } from '../format.js';
import { Store, useStore } from '../store.js';
import type { Tone } from './tone.js';

export const Badge = ({ tone, children }: { tone: Tone; children: ComponentChildren }) => (
  <span class="badge" data-tone={tone}>
    {children}
  </span>
);

/** Keeps "5 min ago" true on a page that has stopped asking. */
const clock = new Store(0);
setInterval(() => clock.set(Date.now()), 15_000);

export function Time({ at }: { at: string }) {
  useStore(clock);
  return (
    <time dateTime={at} title={dateTime(at)}>
      {relative(at)}
    </time>
  );
}

export const Stats = ({
  of,
}: {
  of: readonly (readonly [label: string, value: string, note?: string])[];
}) => (
  <dl class="stats">
    {of.map(([label, value, note]) => (
      <div key={label}>
        <dt>{label}</dt>
        <dd class="figure">{value}</dd>
        {note && <dd class="note">{note}</dd>}
      </div>
    ))}
  </dl>
);

/** Those with no value are left out. */
export const Facts = ({ of }: { of: Readonly<Record<string, ComponentChildren>> }) => (
  <dl class="facts">
    {Object.entries(of)
      .filter(([, value]) => value === 0 || value)
      .map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);
