import { type Attribute, ATTRIBUTES, IGNORED } from './attributes.js';

/** Looking for a near miss is slow, and a file with more unknown names than this was not typed. */
export const MAX_SPELLING_CHECKS = 200;

const plain = (name: string) => name.toLowerCase().replace(/[^a-z0-9]/g, '');

/** Each spelling that leads to an attribute, with that attribute. */
const SPELLINGS = [
  ...Object.entries<Attribute>(ATTRIBUTES).flatMap(([name, { mistakenAs = [] }]) =>
    [name, ...mistakenAs].map((spelling) => ({ spelling: plain(spelling), name })),
  ),
  ...IGNORED.flatMap(({ names }) => names.map((name) => ({ spelling: plain(name), name }))),
];

/** The attributes that an unknown name most likely stands for: usually one, or none. */
export function nearMisses(unknown: string, known?: readonly string[]): string[] {
  const spellings = known?.map((name) => ({ spelling: plain(name), name })) ?? SPELLINGS;
  const written = plain(unknown);
  // A short word is near too many others.
  let nearest = Math.min(2, Math.floor((written.length - 1) / 4));
  let names: string[] = [];
  for (const { spelling, name } of spellings) {
    if (Math.abs(spelling.length - written.length) > nearest) continue;
    const distance = editDistance(written, spelling);
    if (distance < nearest) [nearest, names] = [distance, []];
    if (distance === nearest && !names.includes(name)) names.push(name);
  }
  return names;
}

/** Insertions, deletions, substitutions and swaps of neighbours, at one each. */
function editDistance(a: string, b: string): number {
  let beforeLast: number[] = [];
  let last = [...Array(b.length + 1).keys()];
  const at = (row: number[], index: number) => row[index] ?? Infinity;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const substitution = at(last, j - 1) + Number(a[i - 1] !== b[j - 1]);
      const swap =
        j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(beforeLast, j - 2) + 1 : Infinity;
      row.push(Math.min(at(last, j) + 1, at(row, j - 1) + 1, substitution, swap));
    }
    [beforeLast, last] = [last, row];
  }
  return at(last, b.length);
}
