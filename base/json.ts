import { CremaError, messageOf } from './errors.js';

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = [0x22, 0x5c, 0x2c, 0x5b, 0x7b];

/**
 * `JSON.parse` for what a client sends. Its time and memory, and a schema's after it, go by the number of values and
 * not of bytes, so those are counted first: the items of all lists and objects, an empty one counting as one.
 */
export function readClientJson(text: string, maxValues: number): unknown {
  if (text.length > maxValues && hasMoreValues(text, maxValues))
    throw new CremaError('too-large', `the JSON has more than ${maxValues} values; split the request`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new CremaError('invalid-input', `the request cannot be read: ${messageOf(error).slice(0, 200)}`);
  }
}

function hasMoreValues(text: string, most: number): boolean {
  for (let [index, values] = [0, 0]; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) index = endOfString(text, index);
    else if ((code === COMMA || code === BRACKET || code === BRACE) && ++values > most) return true;
  }
  return false;
}

function endOfString(text: string, start: number): number {
  let index = start + 1;
  while (index < text.length && text.charCodeAt(index) !== QUOTE)
    index += text.charCodeAt(index) === BACKSLASH ? 2 : 1;
  return index;
}

/** A JSON object. */
export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
