// The manual's pages, and the examples in them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './needs.js';

export const PAGES = [
  ...readdirSync(root),
  ...readdirSync(join(root, 'docs'), { recursive: true }).map((name) => `docs/${name}`),
].filter((name) => name.endsWith('.md'));

export const readPage = (page) => readFileSync(join(root, page), 'utf8');

export const FENCED = /^( *)```(\w*)\n(.*?)^\1```$/gms;

/** A page's code blocks in one language, without the indent that they have in a list. */
export const blocksOf = (page, language) =>
  [...readPage(page).matchAll(FENCED)]
    .filter((match) => match[2] === language)
    .map(([, indent, , text]) => text.replace(new RegExp(`^${indent}`, 'gm'), ''));
