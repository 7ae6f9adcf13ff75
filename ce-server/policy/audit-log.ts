import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { isoTime } from '../../base/iso-time.js';
import { DAY_MS } from '../../base/units.js';

/** One line of the log, but for its time. */
interface AuditEntry {
  readonly action: string;
  /** `ok`, or an error code. */
  readonly outcome: string;
  readonly from?: string;
  readonly dn?: string;
  readonly [detail: string]: string | number | boolean | undefined;
}

export const AUDIT_FILE = /^\d{4}-\d\d-\d\d\.jsonl$/;
const MAX_TEXT_LENGTH = 1024;
/** Between two calls of `tidy`. Anybody can be refused, so refusals must not be a way to fill the disk. */
const MAX_REFUSALS_EACH = 100;
const MAX_SOURCES = 200;
/** What JSON leaves as it is, and a terminal or an editor may act on. */
const UNSEEN = /[\p{Cc}\p{Cf}\u2028\u2029]/gu;

type Source = Pick<AuditEntry, 'from' | 'dn'>;

/** JSON lines, in a private file for each UTC day. A failure to write costs only the lines, and is told. */
export class AuditLog {
  readonly #refusals = new Map<string, Source & { count: number }>();
  #lines: string[] = [];
  #lost = 0;

  constructor(
    private readonly folder: string,
    public keepDays: number,
    private readonly onProblem: (message: string) => void,
  ) {}

  /** The entries of one commit share one write, which comes before any of their answers. */
  record(entry: AuditEntry): void {
    if (entry.outcome === 'ok' || this.#countRefusal(entry) <= MAX_REFUSALS_EACH) this.#add(entry);
  }

  /** For once a minute: sums up the refusals that were left out, and removes the files that are too old. */
  async tidy(): Promise<void> {
    for (const { count, ...source } of this.#refusals.values()) {
      if (count > MAX_REFUSALS_EACH)
        this.#add({ action: 'audit.omit', outcome: 'ok', ...source, refusals: count - MAX_REFUSALS_EACH });
    }
    this.#refusals.clear();
    const oldest = fileOf(Date.now() - this.keepDays * DAY_MS);
    for (const name of existsSync(this.folder) ? await readdir(this.folder) : []) {
      if (AUDIT_FILE.test(name) && name < oldest) await rm(join(this.folder, name), { force: true });
    }
  }

  #countRefusal({ from, dn }: Source): number {
    const own = `${from ?? ''} ${dn ?? ''}`;
    const isApart = this.#refusals.has(own) || this.#refusals.size < MAX_SOURCES;
    const key = isApart ? own : 'all others';
    const tally = this.#refusals.get(key) ?? { ...(isApart && { from, dn }), count: 0 };
    this.#refusals.set(key, tally);
    return ++tally.count;
  }

  #add(entry: AuditEntry): void {
    if (this.#lines.push(lineOf(entry)) === 1) queueMicrotask(() => this.#flush());
  }

  #flush(): void {
    const lines = this.#lines;
    this.#lines = [];
    // The write that failed may have left half a line.
    const gap =
      this.#lost > 0 ? `\n${lineOf({ action: 'audit.lose', outcome: 'ok', lines: this.#lost })}` : '';
    try {
      if (!existsSync(this.folder)) mkdirSync(this.folder, { mode: 0o700 });
      appendFileSync(join(this.folder, fileOf(Date.now())), gap + lines.join(''), { mode: 0o600 });
      this.#lost = 0;
    } catch (error) {
      if (this.#lost === 0) this.onProblem(`the audit log cannot be written: ${messageOf(error)}`);
      this.#lost += lines.length;
    }
  }
}

const fileOf = (time: number) => `${isoTime(time).slice(0, 10)}.jsonl`;

function lineOf(entry: AuditEntry): string {
  let json = JSON.stringify(entry);
  if (json.length > MAX_TEXT_LENGTH) json = JSON.stringify(entry, shortened);
  return `{"time":"${isoTime(Date.now())}",${json.slice(1).replace(UNSEEN, escaped)}\n`;
}

const shortened = (_key: string, value: unknown) =>
  typeof value === 'string' && value.length > MAX_TEXT_LENGTH ? `${value.slice(0, MAX_TEXT_LENGTH)}…` : value;

const escaped = (character: string) =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
