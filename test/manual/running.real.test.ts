// The manual's examples, run as they stand against a CE. Only its address, and the paths of its files, are put in.
import { execFile, execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ACCOUNT, shims, useCe } from '../support/ce.js';
import { describeWith, root } from '../support/needs.js';
import { blocksOf, PAGES } from '../support/pages.js';
import { labPki, labSite, pkiLabNeeds } from '../support/pki-lab.js';
import { scratch } from '../support/scratch.js';

describeWith({ commands: [...pkiLabNeeds.commands, 'curl', 'ldapsearch'] }, 'the manual', () => {
  const ce = useCe(() => ({
    pki: labSite(),
    config: { workflows: { compound: true } },
    mapfile: ({ alice }) => `"${alice.dn}" ${ACCOUNT}\n`,
  }));

  /** A user's folder, with the examples, and the package where a program finds it. */
  function newFolder() {
    const folder = scratch();
    for (const to of ['.', 'examples']) cpSync(join(root, 'examples'), join(folder, to), { recursive: true });
    writeFileSync(join(folder, 'run.sh'), '#!/bin/sh\n');
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(root, join(folder, 'node_modules/crema'));
    return folder;
  }

  function run(program, text, { cwd = newFolder(), env, input = '' } = {}) {
    const here = text
      .replace(/ldap:\/\/[\w.]+:2170/g, ce.ldapUrl)
      .replace(/(ce\.example\.org|HOST):8443/g, ce.address)
      .replace('cream-pbs-batch', 'cream-local-default')
      .replace(/-c \S*crema\.yaml/g, `-c ${ce.configFile}`)
      .replace('/backup/', `${cwd}/`);
    const { bin } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
    const commands = Object.entries(bin).map(([name, file]) => [
      name,
      `exec ${process.execPath} ${join(root, file)} "$@"`,
    ]);
    const environment = {
      PATH: shims(Object.fromEntries(commands)),
      HOME: cwd,
      CREMA_CE: ce.address,
      X509_CERT_DIR: ce.pki.certificates,
      X509_USER_PROXY: ce.pki.users.alice.proxy,
      ...env,
    };
    return new Promise((resolve, reject) =>
      execFile(program[0], [...program.slice(1), here], { cwd, env: environment }, (error, stdout) =>
        error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
      ).stdin.end(input),
    );
  }
  const BASH = ['bash', '-e', '-o', 'pipefail', '-c'];
  const NODE = [process.execPath, '--input-type=module', '--eval'];
  const blockWith = (page, words) => blocksOf(page, 'sh').find((block) => block.includes(words));

  it("takes a new user from a certificate to a job's output", async () => {
    const cwd = newFolder();
    const alice = join(labPki().dir, 'certs/alice');
    const files = ['-in', `${alice}.pem`, '-inkey', `${alice}.key`, '-out', join(cwd, 'me.p12')];
    execFileSync('openssl', ['pkcs12', '-export', ...files, '-passout', 'pass:secret']);
    const env = { X509_USER_PROXY: join(cwd, 'proxy'), CREMA_CE: '' };
    const screen = await run(BASH, blocksOf('docs/first-job.md', 'sh').join(''), {
      cwd,
      env,
      input: 'secret\n',
    });
    expect(screen).toMatch(/Alice Tester.*Tesla K20m.*I have GPU 0\n.*DONE-OK.*\n1000\n/s);
    expect(await run(BASH, 'crema list --json', { env: { X509_USER_PROXY: env.X509_USER_PROXY } })).toBe(
      '[]\n',
    );
  });

  it.each([
    ['README.md', 'crema submit', /out\.out/],
    ['docs/workflows.md', 'examples/dag.jdl', /3 succeeded.*results\/estimate/s],
    ['docs/discovery.md', 'crema discover', /cream-local-default .*Tesla K20m/],
    ['docs/information.md', 'ldapsearch', /CREAMCEId=.*cream-local-default/],
    ['docs/cream.md', 'curl', /JobListResponse/],
    ['docs/usage-reports.md', 'crema usage report', /Tesla K20m/],
    ['docs/apel.md', 'crema usage export', /^$/],
    ['docs/operation.md', 'crema backup', /\/crema-\d{4}-/],
  ])('runs the commands of %s that have "%s"', async (page, words, shown) =>
    expect(await run(BASH, blockWith(page, words))).toMatch(shown),
  );

  it('runs the glite-ce commands, once the job has had time to end', async () => {
    const script = blockWith('docs/glite-commands.md', 'job-submit').replace(
      /^glite-ce-job-output/m,
      'crema wait $(tail -1 jobid.txt)\n$&',
    );
    const cwd = newFolder();
    await run(BASH, script, { cwd });
    const folder = readdirSync(cwd).find((name) => name.includes('_CREAM'));
    expect(existsSync(join(cwd, folder, 'out.out'))).toBe(true);
  });

  it('takes a job through the API with curl', async () => {
    const [register, rest] = blockWith('docs/api.md', 'curl').split(/^#.*\n/m);
    const id = `id=$(sed -E 's/.*"id":"(CREAM[0-9]+)".*/\\1/' job.json)`;
    // The stream of events has no end.
    const following = rest
      .replaceAll('CREAM123456789', '${id}')
      .replace(/\n$/, ' -N -m 15 | { grep -m 1 DONE-OK; crema purge $id; }');
    const script = `${register.trimEnd()} >job.json\n${id}\n${following}`;
    expect(await run(['bash', '-ec'], script)).toContain('"state":"DONE-OK"');
  });

  it('disables submission with curl', async () => {
    const env = { X509_USER_PROXY: ce.pki.users.ada.proxy };
    expect(await run(BASH, blockWith('docs/policy.md', '/submission'), { env })).toContain('"enabled":false');
    await ce.http('PUT', '/submission', { user: 'ada', json: { enabled: true } });
  });

  describe('runs the programs', () => {
    /** What each takes as given, and what is then printed of its results. */
    const AROUND = {
      'docs/api.md': [
        '',
        'console.log(state, (await import("node:fs")).readdirSync("results"))',
        /DONE-OK.*'out'/,
      ],
      'docs/discovery.md': [
        `const jdl = 'Executable = "/bin/true"; GPUNumber = 1;';`,
        'console.log(job.id)',
        /^CREAM\d+$/m,
      ],
      'docs/jdl.md': ['', '', /count: 2.*line: \d+/s],
      'docs/usage-reports.md': [
        'const savedCursor = () => undefined, saveTogether = (records) => console.log(records[0].jobId);',
        '',
        /^CREAM\d+$/m,
      ],
    };

    it.each(PAGES.flatMap((page) => blocksOf(page, 'js').map((text) => [page, text])))(
      'of %s',
      async (page, text) => {
        const [before, after, shown] = AROUND[page];
        const cwd = newFolder();
        writeFileSync(join(cwd, 'dock.jdl'), blocksOf('docs/jdl.md', 'jdl')[0]);
        // This machine need have no nvidia-smi, and only an administrator reads everybody's usage.
        const program = `${before}\n${text.replace('/usr/bin/nvidia-smi', '/bin/hostname')}\n${after}`;
        const env = page === 'docs/usage-reports.md' ? { X509_USER_PROXY: ce.pki.users.ada.proxy } : {};
        expect(await run(NODE, program, { cwd, env })).toMatch(shown);
      },
    );
  });
});
