import { quote } from '../text.js';
import { isSymbol, Lexer, type Token } from './lexer.js';
import { explain, type Impasse } from './mistakes.js';
import {
  type BinaryOperator,
  type Complaints,
  type Definition,
  type Expression,
  PRECEDENCE,
  type Step,
  UNARY_OPERATORS,
} from './syntax.js';

const MAX_NESTING = 100;

const BINARY = new Map<unknown, { operator: BinaryOperator; level: number }>(
  PRECEDENCE.flatMap((operators, level) =>
    operators.map((operator) => [operator, { operator, level }] as const),
  ),
);

/** Parses one ClassAd record, whose outer brackets are optional. Stops at the first syntax error. */
export function parseClassAd(text: string, complaints: Complaints): Definition[] {
  return new Parser(text, complaints).file();
}

/** Parses a text that is one expression. */
export function parseExpression(text: string, complaints: Complaints): Expression {
  return new Parser(text, complaints).loneExpression();
}

class Parser {
  readonly #lexer: Lexer;
  readonly #open: Token[] = [];
  #token: Token;
  #previous: Token | undefined;
  #longString: Token | undefined;
  #depth = 0;

  constructor(
    private readonly text: string,
    private readonly complaints: Complaints,
  ) {
    this.#lexer = new Lexer(text, complaints);
    this.#token = this.#lexer.next();
  }

  file(): Definition[] {
    if (!this.#at('[')) return this.#definitions(() => this.#token.kind === 'end');
    const definitions = this.#record();
    while (this.#at(';')) this.#advance();
    return this.#token.kind === 'end' ? definitions : this.#stuck('end');
  }

  loneExpression(): Expression {
    const expression = this.#expression();
    return this.#token.kind === 'end' ? expression : this.#stuck('operator');
  }

  #record(): Definition[] {
    return this.#bracketed(']', () => this.#definitions(() => this.#at(']')));
  }

  #definitions(atEnd: () => boolean): Definition[] {
    const definitions: Definition[] = [];
    while (!atEnd()) {
      if (this.#accept(';')) continue;
      this.#longString = undefined;
      const { offset } = this.#token;
      const name = this.#name();
      this.#expect('=');
      definitions.push({ name, offset, expression: this.#expression() });
      if (!atEnd()) this.#expect(';');
    }
    return definitions;
  }

  #expression(): Expression {
    const condition = this.#chain(0);
    if (!this.#accept('?')) return condition;
    return this.#nested(() => {
      const whenTrue = this.#expression();
      this.#expect(':');
      return {
        kind: 'conditional',
        offset: condition.offset,
        condition,
        whenTrue,
        whenFalse: this.#expression(),
      };
    });
  }

  /** Precedence climbing: each operand takes the tighter operators, so the steps apply from left to right. */
  #chain(loosest: number): Expression {
    const first = this.#unary();
    const steps: Step[] = [];
    while (true) {
      const binary = this.#token.kind === 'symbol' ? BINARY.get(this.#token.value) : undefined;
      if (!binary || binary.level < loosest) break;
      this.#advance();
      steps.push({ operator: binary.operator, operand: this.#chain(binary.level + 1) });
    }
    return steps.length === 0 ? first : { kind: 'chain', offset: first.offset, first, steps };
  }

  #unary(): Expression {
    const operator = UNARY_OPERATORS.find((symbol) => this.#at(symbol));
    if (!operator) return this.#path();
    const { offset } = this.#advance();
    return { kind: 'unary', offset, operator, operand: this.#nested(() => this.#unary()) };
  }

  #path(): Expression {
    const base = this.#primary();
    const keys: Expression[] = [];
    while (true) {
      if (this.#accept('.')) keys.push({ kind: 'literal', offset: this.#token.offset, value: this.#name() });
      else if (this.#at('[')) keys.push(this.#nested(() => this.#bracketed(']', () => this.#expression())));
      else return keys.length === 0 ? base : { kind: 'path', offset: base.offset, base, keys };
    }
  }

  #primary(): Expression {
    const { kind, value, offset } = this.#token;
    if (this.#at('(')) return this.#nested(() => this.#bracketed(')', () => this.#expression()));
    if (this.#at('{')) return { kind: 'list', offset, items: this.#items('}') };
    if (this.#at('[')) return { kind: 'record', offset, definitions: this.#nested(() => this.#record()) };
    if (kind === 'string') return { kind: 'literal', offset, value: this.#strings() };
    if (kind !== 'number' && kind !== 'name' && kind !== 'quoted-name') return this.#stuck('value');
    this.#advance();
    if (kind === 'number') return { kind: 'literal', offset, value };
    if (kind === 'quoted-name') return { kind: 'reference', offset, name: value, quoted: true };

    const word = value.toLowerCase();
    if (word === 'true' || word === 'false') return { kind: 'literal', offset, value: word === 'true' };
    if (word === 'undefined' || word === 'error') return { kind: word, offset };
    if (this.#at('(')) return { kind: 'call', offset, name: value, parameters: this.#items(')') };
    return { kind: 'reference', offset, name: value, quoted: false };
  }

  /** Neighbouring strings are one string, which in a list is nearly always a forgotten comma. */
  #strings(): string {
    let joined = '';
    for (let count = 0; this.#token.kind === 'string'; count++) {
      const { value, offset, end } = this.#token;
      if (count > 0 && isSymbol(this.#open.at(-1), '{')) {
        this.complaints.hint(
          offset,
          `${quote(value)} is joined to the string before it; is a comma missing?`,
        );
      }
      if (this.text.slice(offset, end).includes('\n')) this.#longString ??= this.#token;
      joined += value;
      this.#advance();
    }
    return joined;
  }

  #items(closer: ')' | '}'): Expression[] {
    const read = () => {
      const items = this.#at(closer) ? [] : [this.#expression()];
      while (this.#accept(',')) items.push(this.#expression());
      return items;
    };
    return this.#nested(() => this.#bracketed(closer, read));
  }

  #name(): string {
    const { kind, value } = this.#token;
    if (kind !== 'name' && kind !== 'quoted-name') return this.#stuck('name');
    this.#advance();
    return value;
  }

  #bracketed<T>(closer: ')' | ']' | '}', read: () => T): T {
    this.#open.push(this.#advance());
    const content = read();
    this.#expect(closer);
    this.#open.pop();
    return content;
  }

  #nested<T>(read: () => T): T {
    if (++this.#depth > MAX_NESTING) {
      this.complaints.fail(
        this.#token.offset,
        `more than ${MAX_NESTING} levels of nesting; simplify this value`,
      );
    }
    const content = read();
    this.#depth--;
    return content;
  }

  #at(symbol: string): boolean {
    return this.#token.kind === 'symbol' && this.#token.value === symbol;
  }

  #accept(symbol: string): boolean {
    if (!this.#at(symbol)) return false;
    this.#advance();
    return true;
  }

  #expect(symbol: Impasse['wanted']): void {
    if (!this.#accept(symbol)) this.#stuck(symbol);
  }

  #advance(): Token {
    this.#previous = this.#token;
    this.#token = this.#lexer.next();
    return this.#previous;
  }

  #stuck(wanted: Impasse['wanted']): never {
    const [text, previous, found, longString] = [this.text, this.#previous, this.#token, this.#longString];
    return this.complaints.fail(
      ...explain({ text, previous, found, wanted, open: this.#open.at(-1), longString }),
    );
  }
}
