import { count } from '../format.js';

interface Props<Value extends string> {
  readonly label: string;
  readonly options: readonly { value: Value; label: string; count?: number }[];
  readonly value: string;
  readonly onChange: (value: Value) => void;
}

/** One of a few, all in view. */
export function Choice<Value extends string>({ label, options, value, onChange }: Props<Value>) {
  return (
    <div class="choice" role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label} {option.count !== undefined && <small>{count(option.count)}</small>}
        </button>
      ))}
    </div>
  );
}
