// The XML of qstat has no mixed content, comments or CDATA, and a general parser is several times too slow for it.
import { unreadable } from '../replies.js';

/** A start tag, an end tag, or a whole element that holds only text. */
type Tag =
  | { readonly kind: 'start' | 'end'; readonly name: string }
  | { readonly kind: 'text'; readonly name: string; readonly attributes: string; readonly text: string };

/** Grid Engine 8.1.9 writes `<` as `%lt;`. */
const ESCAPES = new Map(Object.entries({ lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" }));

const unescaped = (text: string): string =>
  text.includes(';')
    ? text.replace(/[&%](\w+);/g, (whole, name: string) => ESCAPES.get(name) ?? whole)
    : text;

/** Throws unless the output is one whole element called `root`. */
export function* tagsOf(output: string, root: string): Generator<Tag> {
  const next = /\s*<(?:\/([\w-]+)>|([\w-]+)((?:\s[^<>]*)?)(?:\/>|>([^<]*)<\/\2>|(>)))/y;
  next.lastIndex = /^<\?xml[^>]*>/.exec(output)?.[0].length ?? 0;
  const open: string[] = [];
  do {
    const at = next.lastIndex;
    const [, closed, name, attributes = '', text = '', isStart] = next.exec(output) ?? [];
    const isSound =
      name === undefined ? closed !== undefined && closed === open.pop() : open.length > 0 || name === root;
    if (!isSound) throw unreadable('qstat', output.slice(at));
    if (name === undefined) yield { kind: 'end', name: closed ?? '' };
    else if (isStart === undefined || attributes.endsWith('/'))
      yield { kind: 'text', name, attributes, text: unescaped(text) };
    else {
      open.push(name);
      yield { kind: 'start', name };
    }
  } while (open.length > 0);
  if (output.slice(next.lastIndex).trim() !== '') throw unreadable('qstat', output.slice(next.lastIndex));
}
