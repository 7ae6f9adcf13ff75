import { describe, expect, it } from 'vitest';
import { importCycles, parseModules, readModules, unusedExports } from './modules.js';

/** Users import the first two, and the others load some of their modules by a computed name. */
const OPEN = /^(jdl\/index:|client\/index:|bench\/|test\/)/;

describe('the source', () => {
  const modules = readModules();

  it('exports only what another file imports; else remove the word export, or the dead code', () => {
    expect(unusedExports(modules).filter((entry) => !OPEN.test(entry))).toEqual([]);
  });

  it('has no modules that load each other', () => {
    expect(importCycles(modules)).toEqual([]);
  });
});

describe('the check', () => {
  const modules = parseModules({
    'a.ts': `import { b } from './b.js'; export const a = 1, spare = 2; export interface A {}`,
    'b.ts': `import { a } from './a.js'; export const b = async () => (await import('./c.js')).c;`,
    'c.ts': `import type { A } from './a.js'; export const c = 3; export type Idle = A;`,
  });

  it('finds values and types that nobody imports', () => {
    expect(unusedExports(modules)).toEqual(['a: spare', 'c: Idle']);
  });

  it('finds a cycle, and takes no import of a type and no import() for a part of one', () => {
    expect(importCycles(modules)).toEqual(['a -> b -> a']);
  });
});
