import { codeOf, CremaError, messageOf } from '../base/errors.js';
import { matchesGlob } from '../base/glob.js';
import { significantLines } from '../base/text.js';
import { MiB } from '../base/units.js';
import { ownerOf, parseDn } from './dn.js';
import { readText, stampOf } from './files.js';
import type { Identity } from './identity.js';

const MAX_FILE_BYTES = MiB;
const MAX_LINE_LENGTH = 8192;
const LINE = /^(?:"(?<quoted>(?:[^"\\]|\\.)*)"|(?<bare>[^"]+?))(?:(?<!\s)\s+#.*)?$/s;
/** A DN starts with an attribute, as in `/DC=org`, and an FQAN with the name of a VO. */
const FQAN = /^\/[^/=\s]+(\/\S*)?$/;
const TOKEN_SUBJECT = /^(?<issuer>https:\/\/[^\s,]+?)\/?\s*,\s*(?<subject>.+)$/;

/** An identity, or what a job remembers of one. */
export type Suspect = Pick<Identity, 'owner' | 'dn' | 'fqans'>;
type Ban = (suspect: Suspect & { readonly foldedDn: string }) => boolean;

/** Those whom the site keeps out, from a file with one DN, FQAN or `ISSUER,SUBJECT` a line. */
export class BanList {
  #stamp: string | undefined;
  #bans: readonly Ban[];
  /** An identity lives as long as its chain or token is cached, so each is looked up once. */
  #verdicts = new WeakMap<Suspect, boolean>();

  /** Throws `invalid-config` with the file and line of the first mistake. */
  constructor(
    private readonly file: string,
    private readonly onProblem?: (message: string) => void,
  ) {
    this.#stamp = stampOf(file);
    this.#bans = this.#read((mistake) => {
      throw new CremaError('invalid-config', mistake);
    });
  }

  get size(): number {
    return this.#bans.length;
  }

  /** Rereads the file if it has changed, and says whether it did. One wrong line does not hold up the others. */
  refresh(): boolean {
    const stamp = stampOf(this.file);
    if (stamp === this.#stamp) return false;
    this.#stamp = stamp;
    try {
      this.#bans = this.#read((mistake) => this.onProblem?.(`${mistake}; that line bans nobody`));
      this.#verdicts = new WeakMap();
      return true;
    } catch (error) {
      if (codeOf(error) === 'unavailable') this.#stamp = undefined;
      this.onProblem?.(`${messageOf(error)}; the bans read earlier stay in force`);
      return false;
    }
  }

  has(suspect: Suspect): boolean {
    const known = this.#verdicts.get(suspect);
    if (known !== undefined) return known;
    const plain = { ...suspect, fqans: suspect.fqans.map(plainFqan), foldedDn: fold(suspect.dn) };
    const isBanned = this.#bans.some((ban) => ban(plain));
    this.#verdicts.set(suspect, isBanned);
    return isBanned;
  }

  #read(onMistake: (message: string) => void): Ban[] {
    return significantLines(readText(this.file, MAX_FILE_BYTES)).flatMap(({ text, number }) => {
      try {
        return parseBan(text);
      } catch (error) {
        onMistake(`${this.file}:${number}: ${messageOf(error)}`);
        return [];
      }
    });
  }
}

/** A ban should not fail for a capital letter, or for how an editor composes an accent. */
const fold = (name: string) => name.normalize().toLowerCase();

/** One spelling for each FQAN. */
const plainFqan = (fqan: string) => fold(fqan).replace(/\/(role|capability)=null\b|\/$/g, '');

function parseBan(line: string): Ban {
  if (line.length > MAX_LINE_LENGTH) throw new Error(`the line is longer than ${MAX_LINE_LENGTH} characters`);
  const { quoted, bare } = LINE.exec(line)?.groups ?? {};
  const written = (quoted ?? bare)?.trim();
  if (written === undefined)
    throw new Error('write one name in plain double quotes, then at most a # comment');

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
