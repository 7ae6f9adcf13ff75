import { readFileSync } from 'node:fs';
import { shellWord } from '../../jdl/shell.js';

export const readShell = (file: URL): string =>
  readFileSync(file, 'utf8').replace(/^ *# shellcheck .*\n(#\n)?/gm, '');

/** One of the wrapper's own files. */
export const read = (name: string): string => readShell(new URL(`${name}.sh`, import.meta.url));

/**
 * Any text as one word of sh. A line break is written as a variable, so that no text can begin a line of the
 * script: Slurm reads `#PBS` lines, and Grid Engine `#$` lines, even inside quotes.
 */
export function quote(text: string): string {
  return shellWord(text).replaceAll('\n', () => `'"$crema_nl"'`);
}

/** A call of one of the wrapper's functions. */
export const call = (name: string, words: readonly string[]): string =>
  [`crema_${name}`, ...words.map(quote)].join(' ');

export const orReturn = (line: string): string => `${line} || return`;
