// ARC's answers are XML, or JSON that mirrors it without the root element.
import { isoSeconds } from '../../base/iso-time.js';
import { throughTurns } from '../../base/turns.js';
import { element, type Markup, XML_DECLARATION } from '../../base/xml.js';

type Item = string | number | Fields;

/** Child elements by name. A list repeats its element; what is null or undefined is left out. */
export interface Fields {
  readonly [name: string]: Item | readonly Item[] | null | undefined;
}

/** A-REX writes a list of one as its item, and clients rely on that. These they read only as lists. */
const ALWAYS_LISTS = new Set(['State', 'file', 'dir']);
const ITEMS_PER_PART = 200;

function entriesOf(fields: Fields): [string, Item[]][] {
  return Object.entries(fields)
    .map(([name, value]): [string, Item[]] => [name, [value ?? []].flat()])
    .filter(([, items]) => items.length > 0);
}

function markupOf(name: string, item: Item, xmlns?: string): Markup {
  if (typeof item !== 'object') return element(name, {}, item);
  const children = entriesOf(item).flatMap(([child, items]) => items.map((one) => markupOf(child, one)));
  return element(name, { xmlns }, ...children);
}

export const toXml = (root: string, fields: Fields, xmlns?: string): string =>
  `${XML_DECLARATION}${markupOf(root, fields, xmlns).toString()}\n`;

function jsonOf(item: Item): unknown {
  if (typeof item !== 'object') return String(item);
  return Object.fromEntries(
    entriesOf(item).map(([name, items]) => {
      const values = items.map(jsonOf);
      return [name, values.length > 1 || ALWAYS_LISTS.has(name) ? values : values[0]];
    }),
  );
}

/** Every value is a string, and a document with nothing in it is no text at all. */
export const toJson = (fields: Fields): string =>
  entriesOf(fields).length === 0 ? '' : JSON.stringify(jsonOf(fields));

/** The same for a document that is one list, which may be long: it lets requests in meanwhile, and holds only the text. */
export async function listDocument(
  form: 'xml' | 'json',
  [root, name]: readonly [string, string],
  items: Iterable<Fields | undefined>,
): Promise<Buffer> {
  const isXml = form === 'xml';
  const [parts, texts, first]: [Buffer[], string[], Fields[]] = [[], [], []];
  const flush = () => parts.push(Buffer.from(texts.splice(0).join('')));
  await throughTurns(items, (item) => {
    if (!item) return;
    const comma = first.length > 0 ? ',' : '';
    if (first.length < 2) first.push(item);
    const text = isXml ? markupOf(name, item).toString() : comma + JSON.stringify(jsonOf(item));
    if (texts.push(text) === ITEMS_PER_PART) flush();
  });
  // A list of none or one has a form of its own.
  if (first.length < 2)
    return Buffer.from(isXml ? toXml(root, { [name]: first }) : toJson({ [name]: first }));
  flush();
  const [head, tail] = isXml ? [`${XML_DECLARATION}<${root}>`, `</${root}>\n`] : [`{"${name}":[`, ']}'];
  return Buffer.concat([Buffer.from(head), ...parts, Buffer.from(tail)]);
}

/** ARC's client reads no fractions of a second. */
export const timeOf = (ms: number | null | undefined): string | undefined =>
  ms === null || ms === undefined ? undefined : isoSeconds(ms);
