// The normal forms of all values but DNs, which are made of these.
import { isUtf8 } from 'node:buffer';
import type { Matching } from './schema-types.js';
import { objectClass } from './schema.js';

const INTEGER = /^(0|-?[1-9][0-9]*)$/;
const NOT_ASCII = /[\u0080-\uffff]/;
/** Normalising a run of combining marks takes quadratic time. Unicode's stream-safe text has 30 at most. */
const TOO_MANY_MARKS = /[\p{M}\u{ff9e}-\u{ff9f}]{31}/u;

export const isText = (form: Matching) => form.startsWith('case');
export const isAscii = (form: Matching) => form.endsWith('IA5');
export const decode = (bytes: Buffer) => (bytes.length > 0 && isUtf8(bytes) ? bytes.toString() : undefined);

/** Of text, or of a part of it: its outer spaces are kept. */
export function fold(form: Matching, text: string): string | undefined {
  const isPlain = !NOT_ASCII.test(text);
  if (!isPlain && (isAscii(form) || TOO_MANY_MARKS.test(text))) return undefined;
  const cased = form.startsWith('caseIgnore') ? text.toLowerCase() : text;
  return (isPlain ? cased : cased.normalize('NFKC')).replace(/ {2,}/g, ' ');
}

export function simpleForm(form: Exclude<Matching, 'dn'>, text: string): string | undefined {
  switch (form) {
    case 'integer':
      return INTEGER.test(text) ? text : undefined;
    case 'boolean':
      return text === 'TRUE' || text === 'FALSE' ? text : undefined;
    case 'objectClass':
      return objectClass(text)?.name;
    default: {
      const trimmed = fold(form, text)?.replace(/^ | $/g, '');
      return trimmed === '' ? ' ' : trimmed;
    }
  }
}

/** Only an IA5 string may be empty. */
export const assertedText = (form: Matching, bytes: Buffer): string | undefined =>
  bytes.length === 0 && isAscii(form) ? ' ' : decode(bytes);
