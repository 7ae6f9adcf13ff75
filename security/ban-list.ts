import { codeOf, CremaError, messageOf } from '../base/errors.js';
import { matchesGlob } from '../base/glob.js';
import { significantLines } from '../base/text.js';
import { MiB } from '../base/units.js';
import { ownerOf, parseDn } from './dn.js';
import { readText, stampOf } from './files.js';
import type { Identity } from './identity.js';

const MAX_FILE_BYTES = MiB;
const MAX_LINE_LENGTH = 8192;
const LINE = /^(?:"(?<quoted>(?:[^"\\]|\\.)*)"|(?<bare>[^"]+?))(?:(?<!\s)\s+#(?<comment>.*))?$/s;
/** A DN starts with an attribute, as in `/DC=org`, and an FQAN with the name of a VO. */
const FQAN = /^\/[^/=\s]+(\/\S*)?$/;
const TOKEN_SUBJECT = /^(?<issuer>https:\/\/[^\s,]+?)\/?\s*,\s*(?<subject>.+)$/;

/** An identity, or what a job remembers of one. */
export type Suspect = Pick<Identity, 'owner' | 'dn' | 'fqans'>;
type Ban = (suspect: Suspect & { readonly foldedDn: string }) => boolean;

/** Names that are banned: DNs, FQANs and `ISSUER,SUBJECT`s, as {@link nameToBan} gives them. */
export class BanSet {
  readonly #bans: readonly Ban[];
  /** An identity lives as long as its chain or token is cached, so each is looked up once. */
  readonly #verdicts = new WeakMap<Suspect, boolean>();

  constructor(names: readonly string[]) {
    this.#bans = names.map(banOf);
  }

  get size(): number {
    return this.#bans.length;
  }

  has(suspect: Suspect): boolean {
    const known = this.size > 0 && this.#verdicts.get(suspect);
    if (known !== undefined) return known;
    const plain = { ...suspect, fqans: suspect.fqans.map(plainFqan), foldedDn: fold(suspect.dn) };
    const isBanned = this.#bans.some((ban) => ban(plain));
    this.#verdicts.set(suspect, isBanned);
    return isBanned;
  }
}

interface Line {
  readonly name: string;
  readonly comment?: string;
  /** `FILE:LINE` */
  readonly place: string;
}

/** Those whom the site keeps out, from a file with one name a line. */
export class BanList {
  #stamp: string | undefined;
  #lines: readonly Line[] = [];
  #bans = new BanSet([]);

  /** Throws `invalid-config` with the file and line of the first mistake. */
  constructor(
    private readonly file: string,
    private readonly onProblem?: (message: string) => void,
  ) {
    this.#stamp = stampOf(file);
    this.#read((mistake) => {
      throw new CremaError('invalid-config', mistake);
    });
  }

  get size(): number {
    return this.#bans.size;
  }

  get lines(): readonly Line[] {
    return this.#lines;
  }

  /** Rereads the file if it has changed, and says whether it did. One wrong line does not hold up the others. */
  refresh(): boolean {
    const stamp = stampOf(this.file);
    if (stamp === this.#stamp) return false;
    this.#stamp = stamp;
    try {
      this.#read((mistake) => this.onProblem?.(`${mistake}; that line bans nobody`));
      return true;
    } catch (error) {
      if (codeOf(error) === 'unavailable') this.#stamp = undefined;
      this.onProblem?.(`${messageOf(error)}; the bans read earlier stay in force`);
      return false;
    }
  }

  has(suspect: Suspect): boolean {
    return this.#bans.has(suspect);
  }

  #read(onMistake: (message: string) => void): void {
    this.#lines = significantLines(readText(this.file, MAX_FILE_BYTES)).flatMap(({ text, number }) => {
      const place = `${this.file}:${number}`;
      try {
        return { ...parseLine(text), place };
      } catch (error) {
        onMistake(`${place}: ${messageOf(error)}`);
        return [];
      }
    });
    this.#bans = new BanSet(this.#lines.map(({ name }) => name));
  }
}

/** A ban should not fail for a capital letter, or for how an editor composes an accent. */
const fold = (name: string) => name.normalize().toLowerCase();

/** One spelling for each FQAN. */
const plainFqan = (fqan: string) => fold(fqan).replace(/\/(role|capability)=null\b|\/$/g, '');

function parseLine(line: string): Omit<Line, 'place'> {
  if (line.length > MAX_LINE_LENGTH) throw new Error(`the line is longer than ${MAX_LINE_LENGTH} characters`);
  const { quoted, bare, comment } = LINE.exec(line)?.groups ?? {};
  const name = (quoted ?? bare)?.trim();
  if (name === undefined) throw new Error('write one name in plain double quotes, then at most a # comment');
  banOf(name);
  return { name, comment: comment?.trim() || undefined };
}

/** One name as somebody typed or pasted it, with or without quotes. Throws if it could ban nobody. */
export function nameToBan(written: string): string {
  const name = written
    .trim()
    .replace(/^"(.*)"$/s, '$1')
    .trim();
  if (/\p{Cc}/u.test(name)) throw new Error('a ban has one name, on one line');
  banOf(name);
  return name;
}

function banOf(written: string): Ban {
  const { issuer, subject } = TOKEN_SUBJECT.exec(written)?.groups ?? {};
  if (issuer !== undefined && subject !== undefined) {
    // Issuers differ in their final slash, and nobody remembers which has one.
    const patterns = [`${issuer},${subject}`, `${issuer}/,${subject}`];
    return ({ dn }) => patterns.some((pattern) => matchesGlob(pattern, dn));
  }
  if (FQAN.test(written)) {
    const andBelow = `${plainFqan(written).replace(/\/\*$/, '')}/*`;
    return ({ fqans }) => fqans.some((fqan) => matchesGlob(andBelow, `${fqan}/`));
  }
  if (!written.startsWith('/'))
    throw new Error(
      `${JSON.stringify(written.slice(0, 200))} is not a DN, a /VO, an FQAN or https://ISSUER,SUBJECT`,
    );
  const name = parseDn(written);
  const folded = fold(name.text);
  if (folded.includes('*')) return ({ foldedDn }) => matchesGlob(folded, foldedDn);
  const banned = ownerOf(name);
  // A DN that is copied from a log has nothing escaped, and may parse as another.
  return ({ owner, foldedDn }) => owner === banned || foldedDn === folded;
}
