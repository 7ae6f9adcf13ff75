import { type Diagnostic, JdlError, type Position } from './diagnostic.js';

export const MAX_LISTED = 20;
const START = { index: 0, line: 1, column: 1 };

export const inNode = (message: string, node: string): string => `${message} (in node ${node})`;

interface Note {
  readonly offset: number;
  readonly message: string;
}

/** The first notes of one sort, and a count of the others. */
class Notes {
  readonly #first: Note[] = [];
  #count = 0;

  constructor(private readonly plural: string) {}

  add(note: Note): void {
    if (this.#count++ <= MAX_LISTED) this.#first.push(note);
  }

  list(): Note[] {
    if (this.#count <= MAX_LISTED + 1) return this.#first;
    const offset = Math.max(...this.#first.map((note) => note.offset));
    const message = `${this.#count - MAX_LISTED} more ${this.plural} are not shown`;
    return [...this.#first.slice(0, MAX_LISTED), { offset, message }];
  }
}

/** Collects what is wrong with one text, by offset, and gives it back by line and column. */
export class Report {
  readonly #errors = new Notes('errors');
  readonly #hints = new Notes('likely misspellings');
  readonly #others = new Notes('warnings');
  /** Positions are asked for in order, so each goes on from the last. */
  #latest = START;
  #node?: string;
  /** The nodes of a compound job share text, and each would warn of it again. */
  #warned?: Set<string>;

  constructor(
    private readonly file: string,
    readonly text: string,
  ) {}

  /** What follows is about this node of a compound job. */
  enter(node: string | undefined): void {
    this.#node = node;
    this.#warned ??= new Set();
  }

  get isInNode(): boolean {
    return this.#node !== undefined;
  }

  error(offset: number, message: string): void {
    this.#errors.add({ offset, message: this.#node === undefined ? message : inNode(message, this.#node) });
  }

  warn(offset: number, message: string): void {
    const key = this.#warned && `${offset} ${message.split(' ', 1).join()}`;
    if (key !== undefined && this.#warned?.has(key)) return;
    if (key !== undefined) this.#warned?.add(key);
    this.#others.add({ offset, message });
  }

  /** A warning that may explain an error, and so is also part of a refusal. */
  hint(offset: number, message: string): void {
    this.#hints.add({ offset, message });
  }

  /** Refuses for a cause after which nothing else is worth checking. */
  fail(offset: number, message: string): never {
    this.error(offset, message);
    throw this.#refusal();
  }

  /** Throws if there were errors. */
  check(): void {
    if (this.#errors.list().length > 0) throw this.#refusal();
  }

  /** Likewise, and otherwise gives the warnings. */
  conclude(): Diagnostic[] {
    this.check();
    return this.#diagnostics(this.#hints, this.#others);
  }

  position(offset: number): Position {
    let { index, line, column } = this.#latest.index <= offset ? this.#latest : START;
    for (; index < offset; index++) {
      const code = this.text.codePointAt(index) ?? 0;
      if (code > 0xffff) index++;
      if (code === 0x0a) line++;
      column = code === 0x0a ? 1 : column + 1;
    }
    this.#latest = { index, line, column };
    return { file: this.file, line, column };
  }

  #refusal(): JdlError {
    return new JdlError('invalid-jdl', this.#diagnostics(this.#errors, this.#hints));
  }

  #diagnostics(...sorts: Notes[]): Diagnostic[] {
    return sorts
      .flatMap((notes) => notes.list())
      .sort((a, b) => a.offset - b.offset)
      .map(({ offset, message }) => ({ ...this.position(offset), message }));
  }
}
