/**
 * Reads a long list in pages, between which the caller may pause, until one is empty.
 *
 * @param read Gives the rows that follow `last`, which at first is `undefined`.
 */
export function* pages<Row>(read: (last: Row | undefined) => Row[]): Generator<Row[]> {
  for (let page = read(undefined); page.length > 0; page = read(page.at(-1))) yield page;
}
