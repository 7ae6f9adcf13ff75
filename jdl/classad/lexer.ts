import { MAX_TOKENS, TOO_MANY_TOKENS } from '../source.js';
import { codePoint, quote } from '../text.js';
import { closingQuote, unescape } from './strings.js';
import type { Complaints } from './syntax.js';

export type Token = { readonly offset: number; readonly end: number } & TokenValue;

type TokenValue =
  | { readonly kind: 'number'; readonly value: bigint | number }
  | { readonly kind: 'string' | 'name' | 'quoted-name' | 'symbol'; readonly value: string }
  /** A character with no place in the language. The parser explains it, because it knows what came before. */
  | { readonly kind: 'stray'; readonly value: string }
  | { readonly kind: 'end'; readonly value: '' };

/** Text pasted from the web brings no-break and zero-width spaces. */
const BLANK = /[\s\u200b]+/y;
const LINE_COMMENT = /(?:#|\/\/)[^\n]*/y;
const NAME = /[A-Za-z_]\w*/y;
const NUMBER = /0x[\da-f]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy;
const SYMBOL = />>>|=\?=|=!=|[=!<>]=|<<|>>|&&|\|\||[-+*/%!~&|^<>=?:;,.()[\]{}]/y;
const ANY = /./suy;
const WORD_OPERATORS = new Map([
  ['is', '=?='],
  ['isnt', '=!='],
]);
const MAX_NUMBER_CHARACTERS = 100;

export const NO_UNITS = 'write memory in MiB and time in seconds, with no unit, and text in double quotes';

export class Lexer {
  #offset = 0;
  #tokens = 0;

  constructor(
    private readonly text: string,
    private readonly complaints: Complaints,
  ) {}

  next(): Token {
    this.#skipBlanks();
    const offset = this.#offset;
    const token = this.#read();
    if (token.kind !== 'end') this.#count(1, offset);
    return { offset, end: this.#offset, ...token };
  }

  /** Comments, and a string's backslashes and line breaks, take as long as tokens do. */
  #count(tokens: number, offset: number): void {
    if ((this.#tokens += tokens) > MAX_TOKENS) this.complaints.fail(offset, TOO_MANY_TOKENS);
  }

  #read(): TokenValue {
    const start = this.#offset;
    const first = this.text[start];
    if (first === undefined) return { kind: 'end', value: '' };
    if (first === '"' || first === "'") return this.#quoted(first);

    const name = this.#take(NAME);
    if (name) {
      const operator = WORD_OPERATORS.get(name.toLowerCase());
      return operator ? { kind: 'symbol', value: operator } : { kind: 'name', value: name };
    }
    const digits = this.#take(NUMBER);
    if (digits) return { kind: 'number', value: this.#number(digits, start) };
    const symbol = this.#take(SYMBOL);
    return symbol ? { kind: 'symbol', value: symbol } : { kind: 'stray', value: this.#take(ANY) };
  }

  #quoted(mark: string): TokenValue {
    const start = this.#offset;
    const close = closingQuote(this.text, start);
    if (close === undefined) return { kind: 'stray', value: this.#take(ANY) };
    this.#offset = close + 1;
    const body = this.text.slice(start + 1, close);
    this.#count(body.split(/[\\\n]/, MAX_TOKENS + 2).length - 1, start);
    const value = unescape(body, start + 1, this.complaints);
    return { kind: mark === '"' ? 'string' : 'quoted-name', value };
  }

  #number(digits: string, start: number): bigint | number {
    const suffix = this.#take(NAME);
    const refuse = (why: string) => this.complaints.fail(start, `${quote(digits + suffix)} ${why}`);
    if (suffix) {
      refuse(`is not a number; ${NO_UNITS}`);
    }
    if (digits.length > MAX_NUMBER_CHARACTERS) refuse('has too many digits; put it in double quotes');
    if (!/^(0x.*|\d+)$/i.test(digits)) return Number(digits);
    if (/^0\d*[89]/.test(digits)) refuse('starts with 0, which means octal; leave out the 0');
    const value = BigInt(digits.replace(/^0(?=\d)/, '0o'));
    if (value !== BigInt.asIntN(64, value)) refuse('does not fit in 64 bits; put it in double quotes');
    if (/^0\d/.test(digits) && value > 7n) {
      this.complaints.warn(
        start,
        `${digits} is octal, and so means ${String(value)}; leave out the 0 for decimal`,
      );
    }
    return value;
  }

  #skipBlanks(): void {
    for (this.#take(BLANK); this.#skipComment(); this.#take(BLANK)) this.#count(1, this.#offset);
  }

  #skipComment(): boolean {
    if (!this.text.startsWith('/*', this.#offset)) return this.#take(LINE_COMMENT) !== '';
    const close = this.text.indexOf('*/', this.#offset + 2);
    if (close < 0) this.complaints.fail(this.#offset, 'this comment never ends; close it with */');
    this.#offset = close + 2;
    return true;
  }

  #take(pattern: RegExp): string {
    pattern.lastIndex = this.#offset;
    const taken = pattern.exec(this.text)?.[0] ?? '';
    this.#offset += taken.length;
    return taken;
  }
}

export function isSymbol(token: Token | undefined, ...symbols: string[]): boolean {
  return token?.kind === 'symbol' && symbols.includes(token.value);
}

export function describeToken(token: Token, text: string): string {
  if (token.kind === 'end') return 'the end of the file';
  if (token.kind === 'string') return `the string ${quote(token.value)}`;
  const written = text.slice(token.offset, token.end);
  return token.kind === 'stray' && written > '~'
    ? `${quote(written)} (${codePoint(written)})`
    : quote(written);
}
