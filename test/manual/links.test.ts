import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { root } from '../support/needs.js';
import { FENCED, PAGES, readPage } from '../support/pages.js';

const prose = (page) => readPage(page).replace(FENCED, '');

/** As GitHub names them. */
const anchorsOf = (page) =>
  prose(page)
    .match(/(?<=^#+ ).*/gm)
    .map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );

const linksOf = (page) =>
  [
    ...prose(page)
      .replace(/`[^`\n]*`/g, 'code')
      .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
  ].map(([link, path, anchor]) => ({
    link,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

it('every link leads to a file, and to a heading that is there', () => {
  const broken = PAGES.flatMap((page) =>
    linksOf(page)
      .filter(
        ({ target, anchor }) =>
          !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor)),
      )
      .map(({ link }) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

it('the index lists every page, or the page that lists it', () => {
  const listed = ['docs/README.md', 'docs/batch-systems.md'].flatMap(linksOf).map(({ target }) => target);
  expect(PAGES.filter((page) => /^docs\/(?!README)/.test(page) && !listed.includes(page))).toEqual([]);
});
