// Equal values have the same normal form (RFC 4518, as OpenLDAP applies it), and an invalid value has none.
import { parseDn } from './dn.js';
import type { Matching } from './schema-types.js';
import { objectClass } from './schema.js';
import { assertedText, simpleForm } from './simple-forms.js';

const normalise = (form: Matching, text: string): string | undefined =>
  form === 'dn' ? parseDn(Buffer.from(text))?.key : simpleForm(form, text);

/** Of a value that a client asserts. */
export function normaliseBytes(form: Matching, bytes: Buffer): string | undefined {
  const text = assertedText(form, bytes);
  return text === undefined ? undefined : normalise(form, text);
}

/** All that a stored value is equal to: a class also stands for its superclasses. */
export function normalValues(form: Matching, stored: string): readonly string[] {
  if (form === 'objectClass') return objectClass(stored)?.lineage ?? [];
  const normal = normalise(form, stored);
  return normal === undefined ? [] : [normal];
}
