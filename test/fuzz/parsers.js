// Every parser of Crema's own, by name: sound `samples`, and a `parse` that takes bytes.
// Plain JavaScript on the build, since bench/parsers.js runs the same.
import { BATCH } from './parsers/batch.js';
import { DESCRIPTIONS } from './parsers/descriptions.js';
import { KUBERNETES } from './parsers/kubernetes.js';
import { PROTOCOLS } from './parsers/protocols.js';
import { SECURITY } from './parsers/security.js';
import { TOOLS } from './parsers/tools.js';

export const PARSERS = { ...DESCRIPTIONS, ...PROTOCOLS, ...SECURITY, ...BATCH, ...KUBERNETES, ...TOOLS };

/** What has a meaning in some grammar, or in JavaScript. */
export const WORDS = [
  ...' \t\n\r\0"\'\\()[]{}<>&|=,;:/*#$%+-.@^!?01aA_é',
  ...['\r\n', '\n\n', '\n\t', '\uFEFF', '\u2028', '😀', '-1', '99999999999999999999', '1e999', '[0-99999]'],
  ...['null', '__proto__', 'constructor', '&constructor;', '&amp;', '<![CDATA[', '<!--', '\\x41', '\\101'],
]
  .map((word) => Buffer.from(word))
  .concat([0x30, 0x7f, 0x80, 0x84, 0xff].map((byte) => Buffer.from([byte])));
