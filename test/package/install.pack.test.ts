// Crema as people get it: installed outside the checkout, by the commands of docs/install.md.
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { sharedFolder } from '../support/ce.js';
import { isRoot, root } from '../support/needs.js';
import { blocksOf } from '../support/pages.js';
import { scratch } from '../support/scratch.js';
import { ENV, sh } from './shell.js';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const source = join(scratch(), 'crema');

/** The page's commands that hold `words`, with the test's source for the reader's. */
const documented = (words) =>
  blocksOf('docs/install.md', 'sh')
    .find((block) => block.includes(words))
    .replaceAll('/path/to/crema', source);

const AS_A_USER = isRoot ? 'setpriv --reuid nobody --regid nogroup --clear-groups' : '';

function commandsWork(bin) {
  it('runs the demo', async () =>
    expect(await sh(`${bin}/crema demo`, scratch())).toMatch(/DONE-OK.*APEL-individual-job-message/s));

  it.each(Object.keys(manifest.bin).filter((name) => name !== 'crema-blahpd'))('runs %s', async (name) =>
    expect(await sh(`${bin}/${name} --help`, '/')).toContain(`Usage: ${name} `),
  );

  it('runs crema-blahpd', async () =>
    expect(await sh(`echo QUIT | ${AS_A_USER} ${bin}/crema-blahpd`, '/', { HOME: sharedFolder() })).toMatch(
      /^\$GahpVersion: .*\nS/s,
    ));
}

function libraryWorks(project) {
  it('imports the library, whose types check with no skipLibCheck', async () => {
    const { typescript, '@types/node': types } = manifest.devDependencies;
    await sh(`npm install --save-dev 'typescript@${typescript}' '@types/node@${types}'`, project);
    copyFileSync(join(root, 'test/package/consumer.ts'), join(project, 'consumer.mts'));
    await sh('npx tsc --strict --module nodenext --types node consumer.mts', project);
    expect(JSON.parse(await sh('node consumer.mjs', project))).toEqual({
      gpus: 2,
      names: ['Client', 'CremaError', 'discover', 'formatDiagnostic', 'JdlError'],
    });
  });
}

function newProject() {
  const project = scratch();
  writeFileSync(join(project, 'package.json'), '{}');
  return project;
}

beforeAll(() => sh(`bash test/package/copy-source ${source}`, root));

describe('the tarball, installed globally', () => {
  const global = scratch();
  beforeAll(() =>
    sh(documented('npm pack'), source, { npm_config_prefix: global, PATH: `${global}/bin:${ENV.PATH}` }),
  );
  commandsWork(join(global, 'bin'));

  it('holds the manual, the licence and the portal, and no source or test', () => {
    const installed = join(global, 'lib/node_modules/crema');
    expect(readdirSync(installed).sort().join(' ')).toBe(
      'CONTRIBUTING.md LICENSE README.md SECURITY.md conf dist docs examples node_modules package.json',
    );
    expect(readdirSync(join(installed, 'dist/portal'))).toContain('index.html');
  });

  it('leaves npx working in the checkout, with no new build', async () => {
    const builtAt = () => statSync(join(source, 'dist/cli/main.js')).mtimeMs;
    const before = builtAt();
    expect(await sh('npx crema --version', source)).toBe(`${manifest.version}\n`);
    expect(builtAt()).toBe(before);
  });
});

describe('the tarball, installed in a project', () => {
  const project = newProject();
  beforeAll(() => sh(documented('npm install /path/to/crema/crema-'), project));
  commandsWork(join(project, 'node_modules/.bin'));
  libraryWorks(project);
});

describe('a git URL, installed in a project', () => {
  const project = newProject();
  beforeAll(() => sh(`npm install git+file://${source}`, project));
  commandsWork(join(project, 'node_modules/.bin'));
  libraryWorks(project);
});

describe('a git URL, installed globally', () => {
  const global = scratch();
  beforeAll(() => sh(`npm install -g --prefix ${global} git+file://${source}`, '/'));
  commandsWork(join(global, 'bin'));
});
