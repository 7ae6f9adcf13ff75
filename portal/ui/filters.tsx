// Controls whose value is a parameter of the address.
import { useEffect, useRef, useState } from 'preact/hooks';
import { go, linkWith, route } from '../route.js';
import { useStore } from '../store.js';

const TYPING_MS = 250;

/** Any change of a filter leads back to the first page. */
export const setFilter = (name: string, value: string, how?: 'replace') =>
  go(linkWith({ [name]: value, page: null }), how);

interface Props {
  readonly name: string;
  readonly label: string;
}

export function SearchFilter({ name, label, hint }: Props & { hint: string }) {
  const value = useStore(route).query.get(name) ?? '';
  const [typed, setTyped] = useState<string>();
  const path = useRef(route.value.path);
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      if (route.value.path === path.current) setFilter(name, typed, 'replace');
      setTyped((newest) => (newest === typed ? undefined : newest));
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <label class="grow">
      {label}
      <input
        type="search"
        value={typed ?? value}
        placeholder={hint}
        maxLength={200}
        spellcheck={false}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
    </label>
  );
}

/** `all` is the wording for no filter. */
export function SelectFilter({
  name,
  label,
  all,
  options,
}: Props & { all: string; options: readonly string[] }) {
  const value = useStore(route).query.get(name) ?? '';
  return (
    <label>
      {label}
      <select value={value} onChange={(event) => setFilter(name, event.currentTarget.value)}>
        {[...new Set(['', ...options, value])].map((option) => (
          <option key={option} value={option}>
            {option || all}
          </option>
        ))}
      </select>
    </label>
  );
}

/** `value` is the day in force, and `none` what the address says once the field is cleared. */
export const DayFilter = ({ name, label, value, none = '' }: Props & { value: string; none?: string }) => (
  <label>
    {label}
    <input
      type="date"
      value={value}
      onChange={(event) => setFilter(name, event.currentTarget.value || none, 'replace')}
    />
  </label>
);

export function CheckFilter({ name, label }: Props) {
  const isOn = useStore(route).query.has(name);
  return (
    <label class="check">
      <input type="checkbox" checked={isOn} onChange={() => setFilter(name, isOn ? '' : 'yes')} />
      {label}
    </label>
  );
}
