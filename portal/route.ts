// The address after `#` says which page is shown, and with which filters.
import { Store } from './store.js';

export type Query = Readonly<Record<string, string | number | null | undefined>>;

function read() {
  const [, path = '', query = ''] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: path || '/', query: new URLSearchParams(query) };
}

export const route = new Store(read());
addEventListener('hashchange', () => route.set(read()));

/** Empty values are left out. */
export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

export const link = (path: string, query?: Query) => `#${withQuery(path, query)}`;
export const jobLink = (id: string) => link(`/jobs/${id}`);

/** The present page, with some of its filters changed. */
export function linkWith(changes: Query): string {
  const { path, query } = read();
  return link(path, { ...Object.fromEntries(query), ...changes });
}

/** `replace` leaves no step for the Back button. */
export function go(target: string, how: 'push' | 'replace' = 'push'): void {
  history[`${how}State`](null, '', target);
  route.set(read());
}
