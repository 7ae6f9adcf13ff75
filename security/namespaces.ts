// Which subjects a CA may certify, from the two formats in which IGTF ships this.
import { CremaError, messageOf } from '../base/errors.js';
import { matchesGlob } from '../base/glob.js';
import { significantLines } from '../base/text.js';
import { MiB } from '../base/units.js';
import { parseDn, respell, type Dn } from './dn.js';
import { readText } from './files.js';

const MAX_POLICY_BYTES = MiB;

interface Rule {
  /** The {@link Dn.key} of the CA that it binds. A root's file also has rules for its subordinates. */
  readonly issuer: string;
  readonly permits: boolean;
  readonly matches: (subject: string) => boolean;
}

export interface Policy {
  readonly file: string;
  readonly rules: readonly Rule[];
}

/** The words of a file. Both formats are keywords and quoted strings, laid out freely. */
class Words {
  readonly #words: { text: string; line: number }[];
  #position = 0;

  constructor(private readonly file: string) {
    this.#words = significantLines(readText(file, MAX_POLICY_BYTES)).flatMap(({ text, number }) =>
      // A quote ends only before a space, as in '/CN=St John's CA'.
      [...text.replace(/\\$/, '').matchAll(/#.*|(["']).*?(?:\1(?=\s|$)|$)|\S+/g)]
        .filter(([word]) => !word.startsWith('#'))
        .map(([word]) => ({ text: word, line: number })),
    );
  }

  /** Reads statements until the words run out. An error names the file and line. */
  statements(read: () => Rule[]): Rule[] {
    const rules: Rule[] = [];
    try {
      while (this.#position < this.#words.length) rules.push(...read());
    } catch (cause) {
      const line = (this.#words[this.#position - 1] ?? this.#words.at(-1))?.line ?? 1;
      throw new CremaError('invalid-input', `${this.file}:${line}: ${messageOf(cause)}`, { cause });
    }
    return rules;
  }

  accept(keyword: string): boolean {
    const found = this.#words[this.#position]?.text.toLowerCase() === keyword.toLowerCase();
    if (found) this.#position++;
    return found;
  }

  expect(...keywords: string[]): void {
    for (const keyword of keywords) if (!this.accept(keyword)) this.fail(keyword);
  }

  quoted(): string {
    const inner = /^(["'])(.*)\1$/.exec(this.#words[this.#position]?.text ?? '')?.[2];
    if (inner === undefined) this.fail('a quoted string');
    this.#position++;
    return inner;
  }

  fail(expected: string): never {
    const found = this.#words[this.#position++]?.text.slice(0, 80) ?? 'the end of the file';
    throw new Error(`expected ${expected} but found ${found}`);
  }
}

/** `TO Issuer "DN"|SELF PERMIT|DENY Subject "regular expression"` */
function readNamespace(words: Words, self: Dn): Rule[] {
  words.expect('TO', 'Issuer');
  const issuer = words.accept('SELF') ? self : parseDn(words.quoted());
  const permits = words.accept('PERMIT');
  if (!permits && !words.accept('DENY')) words.fail('PERMIT or DENY');
  words.expect('Subject');
  const pattern = respell(words.quoted());
  if (/\[:\w+:\]/.test(pattern))
    throw new Error('POSIX character classes are not supported; write [a-z] or [0-9]');
  // Compiled by itself first, so that a stray parenthesis cannot undo the anchors.
  const expression = new RegExp(`^(?:${new RegExp(pattern).source})$`, 's');
  // IGTF leaves the brackets of "CN=DigitalTrust Secure CA G3  [Run by the Issuer]" unescaped.
  return [
    { issuer: issuer.key, permits, matches: (subject) => subject === pattern || expression.test(subject) },
  ];
}

/** `access_id_CA X509 'DN'  pos_rights globus CA:sign  cond_subjects globus '"glob" "glob"'` */
function readSigningRight(words: Words): Rule[] {
  words.expect('access_id_CA', 'X509');
  const issuer = parseDn(words.quoted()).key;
  words.expect('pos_rights', 'globus', 'CA:sign', 'cond_subjects');
  const globs: string[] = [];
  do {
    words.expect('globus');
    const list = words.quoted();
    if (!/^(\s*"[^"]*")+\s*$|^[^"]+$/.test(list)) throw new Error('the subjects have unbalanced quotes');
    globs.push(...list.split('"').filter((part) => part.trim() !== ''));
  } while (words.accept('cond_subjects'));
  return globs
    .map((glob) => respell(glob).replaceAll('\\/', '/'))
    .map((glob) => ({ issuer, permits: true, matches: (subject) => matchesGlob(glob, subject) }));
}

/** Reads the `.namespaces` or `.signing_policy` file of the CA named `self`. */
export function readPolicy(file: string, self: Dn): Policy {
  const words = new Words(file);
  const read = file.endsWith('.namespaces') ? readNamespace : readSigningRight;
  const rules = words.statements(() => read(words, self));
  if (!rules.some(({ issuer }) => issuer === self.key)) {
    throw new CremaError('invalid-input', `${file} has no rule for its CA, "${self.text}"`);
  }
  return { file, rules };
}

/**
 * The policy that forbids `issuers[0]` to certify `subject`, if any; the other issuers are the CAs above it.
 * The nearest files that name the CA decide. A CA that none names is held to the rules of the CA above it, so that
 * no namespace can be left by way of a subordinate.
 */
export function violatedPolicy(
  subject: Dn,
  issuers: readonly { readonly name: Dn; readonly policies: readonly Policy[] }[],
): Policy | undefined {
  for (const [level, { name }] of issuers.entries()) {
    for (const { policies } of issuers.slice(level)) {
      const binding = policies
        .map(({ file, rules }) => ({ file, rules: rules.filter(({ issuer }) => issuer === name.key) }))
        .filter(({ rules }) => rules.length > 0);
      if (binding.length > 0) return binding.find(({ rules }) => !allows(rules, subject));
    }
  }
  return undefined;
}

function allows(rules: readonly Rule[], subject: Dn): boolean {
  const matching = rules.filter(({ matches }) => matches(subject.text));
  return matching.length > 0 && matching.every(({ permits }) => permits);
}
