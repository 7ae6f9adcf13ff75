import { unreadable } from '../body.js';
import type { Route } from './route.js';

interface Match {
  readonly route: Route;
  /** The parameters of the path; empty where it has none. */
  readonly id: string;
  readonly name: string;
}

/** A route's path as a pattern. As in express, case and a last slash do not matter. */
export const patternOf = (path: string): RegExp =>
  new RegExp(`^${path.replaceAll('.', '\\.').replace(/:(id|name)\b/g, '(?<$1>[^/]+)')}/?$`, 'i');

/** Gives the function that finds a request's route. Express's router would add a third to the cost of a status request. */
export function matcher(table: readonly (readonly [RegExp, Route])[]) {
  return (method: string, path: string): Match | undefined => {
    const wanted = method === 'HEAD' ? 'get' : method.toLowerCase();
    for (const [pattern, route] of table) {
      const found = route.method === wanted && pattern.exec(path);
      if (found) return { route, id: decoded(found.groups?.id), name: decoded(found.groups?.name) };
    }
    return undefined;
  };
}

function decoded(segment = ''): string {
  try {
    return segment.includes('%') ? decodeURIComponent(segment) : segment;
  } catch {
    throw unreadable(`its path is not percent-encoded UTF-8 at ${segment}`);
  }
}
