import { sum } from '../../base/sum.js';
import type { Tone } from './tone.js';

export interface Part {
  readonly tone: Tone;
  readonly label: string;
  readonly value: number;
}

/** A bar of parts, as shares of `whole` or of their sum. Its figures must stand beside it as text. */
export function Meter({ parts, whole }: { parts: readonly Part[]; whole?: number }) {
  const total = whole ?? sum(parts, ({ value }) => value);
  return (
    <div class="meter" aria-hidden="true">
      {parts
        .filter(({ value }) => value > 0)
        .map(({ tone, label, value }) => (
          <span key={label} data-tone={tone} title={label} style={{ width: `${(100 * value) / total}%` }} />
        ))}
    </div>
  );
}

interface LegendProps {
  readonly of: readonly { tone: Tone; label: string; value?: number }[];
  readonly format?: (value: number) => string;
}

export const Legend = ({ of, format = String }: LegendProps) => (
  <ul class="legend">
    {of.map(({ tone, label, value }) => (
      <li key={label} data-tone={tone}>
        {value !== undefined && <b>{format(value)}</b>} {label}
      </li>
    ))}
  </ul>
);
