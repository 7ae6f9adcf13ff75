// Every example is at least read by what would read it for real. running.real.test.ts runs those that need only a CE.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { loadConfig } from '../../ce-server/config/load.js';
import { parseJdl } from '../../jdl/index.js';
import { crema } from '../support/cli.js';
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

it('every command and option that is shown exists', { timeout: 120_000 }, async () => {
  const helps = new Map();
  const helpOf = async (words) => {
    if (!helps.has(words)) helps.set(words, (await crema([...words.split(' ').slice(1), '--help'])).stdout);
    return helps.get(words);
  };
  async function mistakesIn(line) {
    let command = 'crema';
    for (const word of line.split(/ +/).slice(1)) {
      const help = await helpOf(command);
      if (/^[a-z-]+$/.test(word) && word[0] !== '-' && /^Usage: .*\[command\]/.test(help)) {
        if (!help.includes(`\n  ${word} `)) return [line];
        command += ` ${word}`;
      } else if (/^--?[a-z]/.test(word) && !new RegExp(` ${word.split('=')[0]}[ ,]`).test(help))
        return [line];
    }
    return [];
  }

  const mistakes = [];
  for (const page of PAGES) {
    const code = [
      ...blocksOf(page, 'sh'),
      ...(readPage(page)
        .replace(FENCED, '')
        .match(/(?<=`)crema [^`]*(?=`)/g) ?? []),
    ];
    const lines =
      code
        .join('\n')
        .replace(/#.*/g, '')
        .match(/(?<=(?:^|[(|&]|--|-u crema|npx|exec) *)crema [^\n|&()<>]*/gm) ?? [];
    for (const line of lines) mistakes.push(...(await mistakesIn(line)).map((found) => `${page}: ${found}`));
  }
  expect(mistakes).toEqual([]);
  expect([...helps.keys()]).toEqual(expect.arrayContaining(['crema submit', 'crema usage report']));
});
