// Text and its bytes.
import { isUtf8 } from 'node:buffer';

/** As any editor saves it: UTF-8, UTF-16 or Latin-1, with or without BOM. Lines end in `\n`. */
export function decodeText(bytes: Buffer): string {
  const utf16 = utf16Of(bytes);
  const text = utf16 ? new TextDecoder(utf16).decode(bytes) : decodeUtf8OrLatin1(bytes);
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** PowerShell's `>` writes UTF-16. Without a byte order mark, it shows in the zero half of an ASCII letter. */
export function utf16Of([first, second]: Uint8Array): 'utf-16be' | 'utf-16le' | undefined {
  if (first === 0 || (first === 0xfe && second === 0xff)) return 'utf-16be';
  return second === 0 || (first === 0xff && second === 0xfe) ? 'utf-16le' : undefined;
}

export function decodeUtf8OrLatin1(bytes: Buffer): string {
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
}

/** The trimmed lines that are neither blank nor a `#` comment, with their numbers. */
export function significantLines(text: string): { text: string; number: number }[] {
  return text
    .split('\n')
    .map((line, index) => ({ text: line.trim(), number: index + 1 }))
    .filter((line) => line.text !== '' && !line.text.startsWith('#'));
}

/** Each byte of the text's UTF-8 as an escape: `%C3%AB` or `\xC3\xAB` for ë. */
export function hexEscaped(text: string, prefix: '%' | '\\x'): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, `${prefix}$&`);
}
