import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually, shellJob, useCe } from '../support/ce.js';
import { ENVIRONMENT_MODULES, LMOD, moduleTree, writeTree } from '../support/modules.js';
import { describeWith } from '../support/needs.js';

const SYSTEMS = [
  // Lmod is found with no help.
  { name: 'Lmod', file: LMOD, hierarchy: true },
  { name: 'Environment Modules', file: ENVIRONMENT_MODULES, init: ENVIRONMENT_MODULES, hierarchy: false },
];

for (const { name, file, init, hierarchy } of SYSTEMS) {
  describeWith({ files: [file] }, `a site with ${name}`, () => {
    const programs = writeTree({
      'bin/solve': '#!/bin/sh\necho "solved by $SOLVER"\n',
      // The wrapper needs these to return a job's output.
      ...Object.fromEntries(['mv', 'ln', 'cp', 'curl'].map((tool) => [`bin/${tool}`, '#!/bin/sh\nexit 1\n'])),
    });
    const solver = (version) => `setenv SOLVER ${version}\nprepend-path PATH ${programs}/bin`;
    const folder = moduleTree({
      'solver/1.9': solver(1.9),
      'solver/2.1': `${solver(2.1)}\nsetenv SOLVER_HOME ${programs}`,
      'solver/.3.0': solver(3),
      'solver/.modulerc': 'module-version solver/1.9 stable',
      'plugin/1': 'prereq solver\nsetenv PLUGIN "for $env(SOLVER)"',
      'licensed/1': 'error "the licence server is away"',
      'quitter/1': 'break',
      'gcc/12': `prepend-path MODULEPATH ${moduleTree({ 'fftw/3.3': 'setenv FFTW 3.3' })}`,
    });
    const ce = useCe({
      config: { software: { modules: { init, hierarchy, paths: [folder] }, refreshSeconds: 1 } },
    });
    const job = (modules, script = 'solve', more = '') =>
      shellJob(script, `Modules = {${modules.map((one) => JSON.stringify(one)).join(', ')}}; ${more}`);
    const discover = (jdl) =>
      ce.cli(['discover', '--ldap', ce.ldapUrl, join(writeTree({ 'job.jdl': jdl }), 'job.jdl')]);
    const listed = () => eventually(async () => expect((await discover(job(['solver']))).code).toBe(0));

    it.each([
      ['solver/1.9', '1.9'],
      ['solver', '2.1'],
      ['solver/1', '1.9'],
      ['solver/stable', '1.9'],
    ])('loads %s, for the job alone', async (asked, version) => {
      await listed();
      expect(await ce.run(job([asked]))).toMatchObject({
        state: 'DONE-OK',
        files: { out: `solved by ${version}\n`, err: '' },
      });
    });

    it('loads modules in order, before Environment, Executable and the prologue', async () => {
      const { files } = await ce.run(`Modules = {"solver/2.1", "plugin"};
        Environment = {"SOLVER=$PLUGIN, changed"}; Executable = "$SOLVER_HOME/bin/solve"; StdOutput = "out";
        Prologue = "/usr/bin/env"; PrologueArguments = "solve >first"; OutputSandbox = {"out", "first"};`);
      expect(files).toEqual({ out: 'solved by for 2.1, changed\n', first: 'solved by for 2.1, changed\n' });
    });

    it.each([
      [
        'solver/3.0',
        'module "solver/3.0" is not offered by this site; it has solver/1.9, solver/2.1, solver/stable',
      ],
      ['solver/.3.0', 'module "solver/.3.0" is not offered'],
      ['Solver', 'module "Solver" is not offered by this site; it has solver/1.9, '],
      ['-solver', 'module "-solver" is not offered'],
      ['amber', 'gcc/12, licensed/1, '],
    ])('refuses %s with what it has, and discovery says the same', async (asked, message) => {
      await expect(ce.submit(job([asked]))).rejects.toThrow(message);
      const { code, stdout, stderr } = await discover(job([asked]));
      expect(code).toBe(1);
      expect(stdout + stderr).toContain(message);
    });

    it.each([
      ['licensed', /^module licensed failed to load on node \S+: .*the licence server is away/],
      ['quitter/1', /^module quitter\/1 failed to load on node /],
    ])('fails a job with the cause when %s does not load, and runs nothing', async (asked, reason) => {
      const ended = await ce.run(job(['solver', asked]));
      expect(ended).toMatchObject({ state: 'DONE-FAILED', reason: expect.stringMatching(reason) });
      expect(ended.files.out ?? '').toBe('');
    });

    it.runIf(hierarchy)('offers the modules that others bring', async () => {
      expect((await ce.run(job(['gcc', 'fftw/3.3'], 'echo $FFTW'))).files.out).toBe('3.3\n');
      expect((await ce.run(job(['fftw/3.3']))).reason).toMatch(/cannot be loaded as requested: "fftw\/3.3"/);
    });

    it('publishes each as an ApplicationEnvironment, on which Requirements can match', async () => {
      const tree = JSON.parse((await ce.cli(['info', '-c', ce.configFile, '--json'])).stdout);
      expect(tree.map(({ attributes }) => attributes)).toContainEqual(
        expect.objectContaining({
          GLUE2EntityName: ['solver/2.1'],
          GLUE2ApplicationEnvironmentAppName: ['solver'],
          GLUE2ApplicationEnvironmentAppVersion: ['2.1'],
        }),
      );
      const requiring = (what) =>
        discover(
          shellJob('true', `Requirements = Member("${what}", other.GLUE2ApplicationEnvironmentAppName);`),
        );
      expect([(await requiring('solver')).code, (await requiring('amber')).code]).toEqual([0, 1]);
    });

    it('notices a module that comes and goes', async () => {
      moduleTree({ 'late/1': solver('late') }, folder);
      await eventually(async () => expect((await discover(job(['late']))).code).toBe(0));
      expect((await ce.run(job(['late']))).files.out).toBe('solved by late\n');
      rmSync(join(folder, 'late'), { recursive: true });
      await eventually(async () => expect((await discover(job(['late']))).code).toBe(1));
      await expect(ce.submit(job(['late']))).rejects.toThrow('is not offered');
    });

    it('keeps its list while the modules are away, and without one asks to try later', async () => {
      renameSync(folder, `${folder}.away`);
      try {
        const cause = `the folder of modules ${folder} is missing on node`;
        await eventually(() => expect(ce.log).toContain(`the site's modules cannot be listed: ${cause}`));
        expect((await ce.run(job(['solver']))).reason).toContain(cause);
        await ce.stop();
        await ce.start();
        await expect(ce.submit(job(['solver']))).rejects.toMatchObject({ code: 'unavailable' });
        expect((await ce.run(shellJob('true'))).state).toBe('DONE-OK');
      } finally {
        renameSync(`${folder}.away`, folder);
      }
      await listed();
      expect((await ce.run(job(['solver']))).state).toBe('DONE-OK');
    });
  });
}
