import { isSymbol, Lexer, type Token } from './lexer.js';
import type { Complaints } from './syntax.js';

/** A part of a text, from `offset` to before `end`. */
type Span = Pick<Token, 'offset' | 'end'>;

/** A token. An opening bracket also stands for all that follows it, up to and with its closing one. */
interface Part {
  readonly token: Token;
  readonly inside: Part[];
  end: number;
}

/**
 * The operands of `&&` or `||` in a valid expression, through any parentheses: `a && (b && c)` has three. Unlike the
 * parser's tree, this tells how each is written.
 */
export function operandsOf(text: string, operator: '&&' | '||', complaints: Complaints): Span[] {
  const lexer = new Lexer(text, complaints);
  const whole: Part[] = [];
  const open: Part[] = [];
  for (let token = lexer.next(); token.kind !== 'end'; token = lexer.next()) {
    const closed = isSymbol(token, ')', '}', ']') ? open.pop() : undefined;
    const part = { token, end: token.end, inside: [] };
    if (closed) closed.end = token.end;
    else (open.at(-1)?.inside ?? whole).push(part);
    if (isSymbol(token, '(', '{', '[')) open.push(part);
  }
  return split(whole, operator);
}

function split(parts: readonly Part[], operator: '&&' | '||'): Span[] {
  const [first, second] = parts;
  if (first && !second && isSymbol(first.token, '(')) return split(first.inside, operator);

  const looser = operator === '&&' ? ['?', '||'] : ['?'];
  const cuts = [...parts.keys()].filter((index) => isSymbol(parts[index]?.token, operator));
  if (cuts.length === 0 || parts.some(({ token }) => isSymbol(token, ...looser)))
    return [{ offset: first?.token.offset ?? 0, end: parts.at(-1)?.end ?? 0 }];
  return [-1, ...cuts].flatMap((cut, nth) => split(parts.slice(cut + 1, cuts[nth]), operator));
}
