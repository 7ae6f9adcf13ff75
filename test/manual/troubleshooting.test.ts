import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createThrowawayPki } from '../../security/throwaway.js';
import { TestCe, useCe } from '../support/ce.js';
import { root } from '../support/needs.js';
import { readPage } from '../support/pages.js';
import { freePorts } from '../support/ports.js';
import { scratch } from '../support/scratch.js';

const ce = useCe();

const QUOTED = readPage('docs/troubleshooting.md').match(/(?<=^\| `)[^`]+/gm);
const patternOf = (message) => new RegExp(message.replace(/[.()]/g, '\\$&').replaceAll('…', '.*'));

async function provoke() {
  const foreign = await createThrowawayPki(scratch());
  const keyless = await new TestCe().configure({ config: { https: { key: 'none' } } });
  const submit = (more, options) =>
    ce.cli(['submit', '-'], { input: `Executable = "/bin/true"; ${more}`, ...options });
  const refusals = await Promise.all([
    ce.cli(['list'], { env: { X509_USER_PROXY: '/no/such' } }),
    ce.cli(['list'], { env: { X509_CERT_DIR: '/no/such' } }),
    ce.cli(['list'], { env: { X509_CERT_DIR: foreign.certificates } }),
    ce.cli(['list', '-r', `localhost:${await freePorts(1)}`]),
    submit('', { user: 'stan' }),
    submit('GPUNumber = 1; GPUModel = "K80";'),
    submit('GPUNumbr = 1;'),
    ce.cli(['serve', '-c', ce.configFile]),
    ce.cli(['serve', '-c', keyless.configFile]),
  ]);
  return refusals.map(({ stderr }) => stderr);
}

it('docs/troubleshooting.md quotes real messages', { timeout: 120_000 }, async () => {
  const heard = await provoke();
  expect(heard.filter((text) => !QUOTED.some((message) => patternOf(message).test(text)))).toEqual([]);

  // The rest take a broken cluster to hear. A message's parts meet at its values and its punctuation.
  const source = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8'))
    .include.flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true }).map((name) => join(root, folder, name)),
    )
    .filter((file) => file.endsWith('.ts'))
    .map((file) => readFileSync(file, 'utf8'))
    .join('');
  const parts = QUOTED.filter((message) => !heard.some((text) => patternOf(message).test(text))).flatMap(
    (message) => message.split(/…|[:;,] /),
  );
  expect(parts.filter((part) => !source.includes(part.trim()))).toEqual([]);
});
