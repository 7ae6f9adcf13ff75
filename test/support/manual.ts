import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { z } from 'zod';
import { RESOURCE_ATTRIBUTES } from '../../blah/capabilities.js';
import { root } from './needs.js';

export const code = (text) => `\`${text}\``;

export const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |\n`).join('');

/** Fails unless each table stands under its "Generated from NAME" marker. Vitest's -u puts them there. */
export async function expectTables(page, tables) {
  const path = join(root, page);
  const written = [];
  const current = readFileSync(path, 'utf8').replace(
    /(<!-- Generated from (\w+) .*\n.*\n)(?:\|.*\n)*\n?(?=(.?))/g,
    (_, marker, name, next) => {
      written.push(name);
      return marker + tables[name] + (next && '\n');
    },
  );
  expect(written).toEqual(Object.keys(tables));
  await expect(current).toMatchFileSnapshot(path);
}

function keysOf({ properties, required = [] }, prefix) {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const key = prefix + name;
    if (schema.properties) return keysOf(schema, `${key}.`);
    if (schema.items?.properties) return keysOf(schema.items, `${key}[].`);
    const fallback =
      schema.default === undefined ? undefined : code(JSON.stringify(schema.default).replaceAll('"', ''));
    return [[code(key), fallback ?? (required.includes(name) ? 'required' : ''), schema.description]];
  });
}

/** The configuration keys of a schema. */
export function keyTable(schema, prefix = '', isLive = undefined) {
  const rows = keysOf(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }), prefix);
  if (!isLive) return table(['Key', 'Default', 'Meaning'], rows);
  const needs = (key) => (isLive(key.replaceAll('`', '')) ? 'reload' : 'restart');
  return table(
    ['Key', 'Default', 'Meaning', 'A change needs'],
    rows.map((row) => [...row, needs(row[0])]),
  );
}

/** What each JDL attribute becomes. `columns` has an adapter's capabilities by heading, one for each dialect. */
export function attributeTable(columns) {
  const cell = ({ how, only, refused }) =>
    refused ? `Refused: ${refused}` : only ? `${how}; only ${only}` : how;
  const rows = RESOURCE_ATTRIBUTES.map((name) => [
    code(name),
    ...Object.values(columns).map(({ attributes }) => cell(attributes[name])),
  ]);
  return table(['JDL', ...Object.keys(columns)], rows);
}
