// Every example is at least read by what would read it for real. running.real.test.ts runs those that need only a CE.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { loadConfig } from '../../ce-server/config/load.js';
import { program } from '../../cli/program.js';
import { parseJdl } from '../../jdl/index.js';
import { blocksOf, FENCED, PAGES, readPage } from '../support/pages.js';
import { scratch } from '../support/scratch.js';

const examples = (language) =>
  PAGES.flatMap((page) => blocksOf(page, language).map((text, index) => [`${page}, ${index + 1}`, text]));

describe('JDL is accepted without a warning', () =>
  // Those of workflows name other files, and test/jdl/workflows.test.ts reads them.
  it.each(examples('jdl').filter(([place]) => !place.startsWith('docs/workflows.md')))('%s', (_, text) =>
    expect(
      parseJdl(/\bExecutable\b/.test(text) ? text : `Executable = "/bin/true";\n${text}`).warnings,
    ).toEqual([]),
  ));

describe('YAML loads as a part of crema.yaml', () =>
  // Any other file's begins with that file's name.
  it.each(examples('yaml').filter(([, text]) => !/^# \S+\.ya?ml/.test(text)))('%s', (_, text) => {
    const file = join(scratch(), 'crema.yaml');
    const given = parse(text);
    writeFileSync(
      file,
      stringify({ ...given, site: { name: 'LAB', ...given.site }, lrms: { type: 'slurm', ...given.lrms } }),
    );
    expect(() => loadConfig(file)).not.toThrow();
  }));

describe('shell is read by bash', () =>
  it.each(examples('sh'))('%s', (_, input) =>
    expect(spawnSync('bash', ['-n'], { input, encoding: 'utf8' }).stderr).toBe(''),
  ));

function exists(line) {
  let command = program;
  return line
    .split(/ +/)
    .slice(1)
    .every((word) => {
      const options = [command, ...command.commands].flatMap((one) => one.createHelp().visibleOptions(one));
      if (/^--?[a-z]/.test(word))
        return options.some(({ long, short }) => [long, short].includes(word.split('=')[0]));
      if (command.commands.length === 0 || !/^[a-z][a-z-]*$/.test(word)) return true;
      return (command = command.commands.find((next) => next.name() === word));
    });
}

it('every command and option that is shown exists', () => {
  const lines = PAGES.flatMap((page) => {
    const inline =
      readPage(page)
        .replace(FENCED, '')
        .match(/(?<=`)crema [^`]*(?=`)/g) ?? [];
    const code = [...blocksOf(page, 'sh'), ...inline].join('\n').replace(/#.*/g, '');
    return code.match(/(?<=(?:^|[(|&]|--|-u crema|npx|exec) *)crema [^\n|&()<>]*/gm) ?? [];
  });
  expect(lines.length).toBeGreaterThan(100);
  expect([...lines, 'crema usage nosuch', 'crema list --nosuch'].filter((line) => !exists(line))).toEqual([
    'crema usage nosuch',
    'crema list --nosuch',
  ]);
});
