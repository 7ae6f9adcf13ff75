import { hostname } from 'node:os';
import { join } from 'node:path';
import { CremaError, messageOf, within } from '../base/errors.js';
import { listTrustFiles, readAuthorities, type Authority } from './authorities.js';
import { CrlReader } from './crl.js';
import type { Dn } from './dn.js';
import { stampOf } from './files.js';
import { listLscFiles, lscName, readLscFiles, type Lsc } from './vomsdir.js';

interface TrustOptions {
  /** The trust directory, such as /etc/grid-security/certificates. */
  readonly certificates: string;
  /** Without it, no VO is trusted. */
  readonly vomsdir?: string;
  /** The name that an attribute certificate with targets must list. Default: the machine's. */
  readonly hostname?: string;
  /** Whether to refuse the users of a CA that has no CRL. Default: false. */
  readonly requireCrl?: boolean;
  /** Hears of each unusable file, once for as long as it stays so. */
  readonly onProblem?: (message: string) => void;
}

/** The CAs and VOMS servers that a site trusts, in memory. */
export class TrustStore {
  readonly hostname: string;
  readonly requireCrl: boolean;
  #loads = 0;
  #stamp: string | undefined;
  #authorities: readonly Authority[] = [];
  #lscFiles: ReadonlyMap<string, Lsc> = new Map();
  #crlReader: CrlReader | undefined;
  #reported: ReadonlySet<string> = new Set();

  constructor(private readonly options: TrustOptions) {
    this.hostname = options.hostname ?? hostname();
    this.requireCrl = options.requireCrl ?? false;
    const problems =
      within('invalid-config', 'cannot read the trust directory', () => this.#loadIfChanged()) ?? [];
    if (this.#authorities.length === 0) throw new CremaError('invalid-config', problems.join('\n'));
    this.#report(problems);
  }

  /** Grows with each reload: a verdict from another generation no longer counts. */
  get generation(): number {
    return this.#loads;
  }

  /** Reloads if any file has changed, and says whether it did. A folder that cannot be read changes nothing. */
  refresh(): boolean {
    try {
      const problems = this.#loadIfChanged();
      if (problems) this.#report(problems);
      return problems !== undefined;
    } catch (error) {
      this.#stamp = undefined;
      this.#report([`${messageOf(error)}; the CAs and VOs read earlier stay in force`]);
      return false;
    }
  }

  get all(): readonly Authority[] {
    return this.#authorities;
  }

  /** There are several while a CA changes its key or renews its certificate. */
  authoritiesNamed(name: Dn): Authority[] {
    return this.#authorities.filter(({ certificate }) => certificate.subject.key === name.key);
  }

  lscOf(vo: string, host: string): Lsc | undefined {
    return this.#lscFiles.get(lscName(vo, host));
  }

  /** Gives the problems found, or nothing if no file has changed. */
  #loadIfChanged(): string[] | undefined {
    const { certificates, vomsdir } = this.options;
    const names = listTrustFiles(certificates);
    const lscPaths = vomsdir === undefined ? [] : listLscFiles(vomsdir);
    // Stamped before reading, so that a file written meanwhile is read again.
    const stamp = [...names.map((name) => join(certificates, name)), ...lscPaths].map(stampOf).join('\n');
    if (stamp === this.#stamp) return undefined;

    const crlReader = new CrlReader(this.#crlReader);
    const { authorities, problems } = readAuthorities(certificates, names, crlReader);
    const lscFiles = readLscFiles(lscPaths);
    if (authorities.length === 0) {
      problems.push(
        `${certificates} holds no CA; install the IGTF bundle, or run "openssl rehash" on your own CAs`,
      );
    }
    for (const lsc of lscFiles.values()) {
      if (lsc instanceof CremaError) problems.push(`${lsc.message}; that VOMS server is not trusted`);
    }

    this.#stamp = stamp;
    this.#authorities = authorities;
    this.#lscFiles = lscFiles;
    this.#crlReader = crlReader;
    this.#loads++;
    return problems;
  }

  #report(problems: readonly string[]): void {
    const fresh = problems.filter((problem) => !this.#reported.has(problem));
    this.#reported = new Set(problems);
    for (const problem of fresh) this.options.onProblem?.(problem);
  }
}
