// What every `nvidia-smi --query-… --format=csv` has in common: cells, headings and placeholders.
import { stripVTControlCharacters } from 'node:util';
import { Unreadable } from '../reading.js';

/** A column's heading: `time [ms]` has the name `time` and the unit `ms`. */
export interface Heading {
  readonly name: string;
  readonly unit?: string;
}

/**
 * nvidia-smi writes commas and never quotes. Semicolons, tabs and quotes come from a file
 * that went through a spreadsheet, and are undone.
 */
export function cellsOf(line: string): string[] {
  const separator = /[,;]/.exec(line)?.[0] ?? '\t';
  const cells = [''];
  stripVTControlCharacters(line)
    .split('"')
    .forEach((part, index) => {
      const isQuoted = index % 2 === 1;
      const [first = '', ...rest] = isQuoted ? [part] : part.split(separator);
      cells.push(`${cells.pop() ?? ''}${first}`);
      for (const cell of rest) cells.push(cell);
    });
  // \s covers the no-break spaces of pasted text, and the byte order marks inside joined files.
  return cells.map((cell) => cell.replace(/[\s\p{Cc}]+/gu, ' ').trim());
}

/** A spreadsheet's `#N/A`, `#VALUE!` or `####` in the first column is a damaged row. */
export function isComment([first = '', ...rest]: readonly string[]): boolean {
  return first.startsWith('#') && !(rest.length > 0 && /^#(N\/A|[A-Z/0]+[!?]|#+)$/.test(first));
}

export function checkWidth(cells: readonly string[], width: number): void {
  if (cells.length >= width && cells.slice(width).every((cell) => cell === '')) return;
  throw new Unreadable(`expected ${width} values but found ${cells.length}: ${quoted(cells.join(', '))}`);
}

export function headingOf(cell: string): Heading {
  const [name = '', unit] = cell.split(/[[\]]/, 2).map((part) => part.trim());
  return { name: name.toLowerCase().replace(/[\s-]+/g, '_'), unit };
}

/** Placeholders change with the driver (`[Not Supported]`, `[N/A]`, `[GPU is lost]`), so any is unknown. */
export function textOf(cell: string | undefined): string | null {
  return cell === undefined || /^(|n\/a|\[.*\])$/i.test(cell) ? null : cell;
}

/** `43562 ms`, or `43562` under `nounits`. nvidia-smi prints these figures whole. */
export function wholeNumberOf(cell: string | undefined, name: string, unit = ''): number | null {
  const text = textOf(cell);
  if (text === null) return null;
  const [, digits, suffix = ''] = /^(\d{1,15})(?:\.0{1,2})?\s?(\D*)$/.exec(text) ?? [];
  if (digits === undefined || !['', unit.toLowerCase()].includes(suffix.trim().toLowerCase())) {
    throw new Unreadable(`${name} is ${quoted(text)}, not a whole number${unit && ` of ${unit}`}`);
  }
  return Number(digits);
}

export function percentOf(cell: string | undefined, name: string): number | null {
  const value = wholeNumberOf(cell, name, '%');
  if (value !== null && value > 100) throw new Unreadable(`${name} is ${value} %, which is over 100`);
  return value;
}

/** `98.14 W`. There are never three decimals, so a comma is a spreadsheet's decimal mark. */
export function wattsOf(cell: string | undefined, name: string): number | null {
  const text = textOf(cell);
  if (text === null) return null;
  const digits = /^(\d{1,6}(?:[.,]\d{1,2})?)\s?W?$/i.exec(text)?.[1];
  if (digits === undefined) throw new Unreadable(`${name} is ${quoted(text)}, not a number of W`);
  return Number(digits.replace(',', '.'));
}

export function isEnabled(cell: string | undefined, name: string): boolean | null {
  const text = textOf(cell);
  if (text === null || /^(en|dis)abled$/i.test(text)) return text === null ? null : /^en/i.test(text);
  throw new Unreadable(`${name} is ${quoted(text)}, neither Enabled nor Disabled`);
}

/** Rounded serials would make the cards of one delivery look like a single GPU. */
export function serialOf(cell: string | undefined, name: string): string | null {
  const serial = textOf(cell);
  if (serial !== null && /^\d([.,]\d+)?E\+\d+$/i.test(serial)) {
    throw new Unreadable(`${name} ${quoted(serial)} was rounded by a spreadsheet; use the original file`);
  }
  return serial;
}

/** Foreign text for a message: short, and harmless on a terminal. */
export function quoted(text: string, maxLength = 80): string {
  const shown = text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
  return `"${shown.replace(/\p{C}/gu, '?')}"`;
}
