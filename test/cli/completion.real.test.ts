// Each shell runs on a terminal of its own, and Tab is pressed for real.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { eventually, shims } from '../support/ce.js';
import { CREMA, crema } from '../support/cli.js';
import { describeWith } from '../support/needs.js';
import { readPage } from '../support/pages.js';
import { scratch } from '../support/scratch.js';

const START = { bash: 'bash --norc -i', zsh: 'zsh -f -i', fish: 'fish --no-config -i' };

const documented = (shell) =>
  new RegExp(`^\\| ${shell} +\\| \`(.*?)\``, 'm').exec(readPage('docs/install.md'))[1].replace('\\|', '|');

describeWith({ commands: ['script', 'zsh', 'fish'] }, 'Tab', () =>
  describe.each(Object.keys(START))('in %s', (shell) => {
    const dir = scratch();
    const entered = join(scratch(), 'entered');
    let terminal;

    beforeAll(() => {
      writeFileSync(join(dir, 'my job.jdl'), '');
      // A line that is entered is written down, and not run.
      const PATH = shims({
        crema: `case $1 in complet*) exec ${process.execPath} ${CREMA} "$@";; esac; echo "$*" >${entered}.new; mv ${entered}.new ${entered}`,
      });
      terminal = spawn('script', ['-qc', START[shell], '/dev/null'], {
        cwd: dir,
        env: { PATH, HOME: scratch(), TERM: 'xterm' },
      });
      terminal.stdout.resume();
      if (shell === 'zsh') terminal.stdin.write('autoload compinit; compinit -u\n');
      terminal.stdin.write(`${documented(shell)}\n`);
    });
    afterAll(async () => {
      terminal.stdin.write('exit\n');
      await once(terminal, 'close');
    });

    it.each([
      ['sub', 'submit'],
      ['help sub', 'help submit'],
      ['proxy in', 'proxy init'],
      ['proxy init --hou', 'proxy init --hours'],
      ['init site --lrms ht', 'init site --lrms htcondor'],
      ['init --lrms=ht', 'init --lrms=htcondor'],
      ['--vers', '--version'],
      ['submit -r ce:8443 my', 'submit -r ce:8443 my job.jdl'],
      ['serve -c my', 'serve -c my job.jdl'],
    ])('makes "%s" into "%s"', async (typed, completed) => {
      rmSync(entered, { force: true });
      terminal.stdin.write(`crema ${typed}\t\n`);
      await eventually(() => expect(existsSync(entered)).toBe(true));
      expect(readFileSync(entered, 'utf8')).toBe(`${completed}\n`);
    });
  }),
);

it("offers an argument's choices", async () =>
  expect((await crema(['complete', '--', 'completion', 'z'])).stdout).toBe('zsh\n'));

it('offers every command that the help lists, and no other', async () => {
  const listed = (await crema(['--help'])).stdout.split('Examples:')[0].match(/(?<=^ {2})[a-z]\S*/gm);
  const offered = (await crema(['complete', '--', ''])).stdout.match(/^\S+/gm);
  expect(offered.toSorted()).toEqual(listed.toSorted());
});
