import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

// What each folder may import besides base/; docs/architecture.md draws the same table.
// `types` allows `import type` alone, and `files` single modules of an otherwise closed folder.
// With both, only the types of those modules are allowed.
const layers = {
  base: {},
  jdl: {},
  accelerators: {},
  security: {},
  blah: { all: ['jdl', 'accelerators'] },
  infoprovider: { all: ['accelerators'], types: ['blah'] },
  accounting: { all: ['accelerators'] },
  'ce-server': { all: ['jdl', 'accelerators', 'security', 'blah', 'infoprovider', 'accounting'] },
  client: {
    all: ['jdl', 'accelerators', 'security'],
    types: ['ce-server'],
    files: {
      'ce-server': 'rest/schemas',
      infoprovider: 'glue/|ldap/search-client',
      // Discovery asks the CE's own placement whether a queue can run a job.
      blah: 'placement/|capabilities|types',
    },
  },
};

function importRule(folder, { all = [], types = [], files = {} }) {
  const closed = [...Object.keys(layers), 'cli', 'portal'].filter(
    (other) => ![folder, 'base', ...all].includes(other),
  );
  const patterns = closed.flatMap((other) => {
    const regex = `^(\\.\\./)+${other}/`;
    const message = `${folder}/ may not depend on ${other}/ (docs/architecture.md).`;
    if (!(other in files)) return { regex, allowTypeImports: types.includes(other), message };
    const values = { regex: `${regex}(${files[other]})`, allowTypeImports: true, message };
    return [{ regex: `${regex}(?!${files[other]})`, message }, ...(types.includes(other) ? [values] : [])];
  });
  if (folder === 'jdl') patterns.push({ regex: '^node:', message: 'jdl/ is pure: no I/O.' });
  return {
    files: [`${folder}/**/*.ts`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
}

// The portal knows the server by its API's types alone, and never makes markup of text.
const PORTAL_RULES = {
  '@typescript-eslint/no-restricted-imports': [
    'error',
    {
      patterns: [
        {
          regex: `^node:|^(\\.\\./)+(${[...Object.keys(layers), 'cli'].join('|')})/(?!rest/[\\w-]*schemas|(group|listed|sum|wildcard)\\.js)`,
          message: "portal/ may depend only on the API's types and four pure helpers (docs/architecture.md).",
        },
        {
          regex: '/ce-server/rest/[\\w-]*schemas',
          allowTypeImports: true,
          message: 'portal/ may import only types.',
        },
      ],
    },
  ],
  'no-restricted-syntax': [
    'error',
    {
      selector: '[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]',
      message: "Users' text stays text.",
    },
  ],
};

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: ['test/**'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/no-unnecessary-condition': ['error', { allowConstantLoopConditions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    // The Kubernetes client declares its JSON objects as classes.
    files: ['blah/kubernetes/*.ts'],
    rules: {
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
      '@typescript-eslint/no-misused-spread': 'off',
    },
  },
  { files: ['test/**/*.ts'], extends: [ts.configs.recommended] },
  { files: ['test/portal/**'], languageOptions: { globals: globals.browser } },
  { files: ['portal/**/*.{ts,tsx}'], rules: PORTAL_RULES },
  Object.entries(layers).map(([folder, allowed]) => importRule(folder, allowed)),
);
