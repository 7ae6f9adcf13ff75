import { matchesGlob } from '../base/glob.js';

export function hasWildcard(name: string): boolean {
  return /[*?]/.test(name);
}

/** Matches one file name against `*` and `?`. As in sh, neither matches a leading dot. */
export function matchesWildcard(pattern: string, name: string): boolean {
  if (name.includes('/') || (name.startsWith('.') && !pattern.startsWith('.'))) return false;
  // By code points, so that `?` takes a whole character.
  return matchesGlob(Array.from(pattern), Array.from(name));
}
