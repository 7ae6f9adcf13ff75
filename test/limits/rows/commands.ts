// Each attempt is a process of its own, under the same caps as the server.
import { execFile, execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { KiB, MiB } from '../../../base/units.js';
import { adOf } from '../../blahpd/rig.js';
import { ACCOUNT } from '../../support/ce.js';
import { installIn } from '../../support/installed.js';
import { root } from '../../support/needs.js';
import { scratch } from '../../support/scratch.js';
import { ACCEPTED, HEAP_OPTION, many, TIME_CAP } from '../rig.js';

const EXITS = 'The command says so, and exits with 1';

function run(program, args, input, { env, node = process.execPath, from = root, ...more } = {}) {
  return new Promise((resolve) => {
    const options = {
      ...TIME_CAP,
      ...more,
      maxBuffer: Infinity,
      env: { PATH: process.env.PATH, ...env },
    };
    const argv = [HEAP_OPTION, join(from, 'dist/cli', program), ...args];
    const child = execFile(node, argv, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    input(
      child.stdin.on('error', () => {}),
      child.stdout,
    );
  });
}

let installed;
/** crema-blahpd does not run as root. */
function asOwner() {
  if (!installed) installIn((installed = scratch()));
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, ACCOUNT])));
  const HOME = scratch();
  execFileSync('chown', [ACCOUNT, HOME]);
  return { node: join(installed, 'node'), from: installed, cwd: '/', uid, gid, env: { HOME } };
}

/** Sends the lines, and collects results until one has come. */
async function blahpd(lines) {
  const converse = (input, output) => {
    input.write(`ASYNC_MODE_ON\n${lines}`);
    let heard = '';
    output.on('data', (chunk) => {
      if (!input.writableEnded && /^R\r$/m.test((heard += chunk))) input.end('RESULTS\nQUIT\n');
    });
  };
  const { stdout, stderr } = await run('blahpd.js', [], converse, asOwner());
  return (stdout + stderr).replaceAll('\\ ', ' ');
}

/** An ad that is read whole comes to its batch system, and this one does not exist. */
const submitting = (make) => async (n) => {
  const said = await blahpd(`BLAH_JOB_SUBMIT 1 ${make(n).replace(/[ \\]/g, '\\$&')}\n`);
  return said.includes('"nqs" is not offered') ? ACCEPTED : said;
};
const ad = (attributes) => adOf({ GridType: 'nqs', Cmd: 'a', ...attributes });
const blahpdRow = (what, most, unit, refusal, make) => ({
  what,
  most,
  unit,
  past: 'The request fails',
  refusal,
  isSlow: true,
  attempt: submitting(make),
});

const BLAHPD = [
  blahpdRow("A request's fields", 2 * MiB, 'bytes', /limit of 2 MiB/, (n) =>
    ad({}).padEnd(n - 'BLAH_JOB_SUBMIT1'.length),
  ),
  blahpdRow('Arguments or variables', 10_000, 'each', /10000 entries/, (n) =>
    ad({ Arguments: 'a '.repeat(n) }),
  ),
  blahpdRow('An argument or variable', 128 * KiB - 1, 'bytes', /128 KiB/, (n) =>
    ad({ Arguments: 'a'.repeat(n) }),
  ),
  blahpdRow('Inputs, outputs or remaps', 1000, 'each', /1000 entries/, (n) =>
    ad({ TransferInput: many(n, (id) => `f${id}`, ',') }),
  ),
  blahpdRow('A path', 4095, 'bytes', /4095 bytes/, (n) => ad({ Out: 'a'.repeat(n) })),
  {
    what: 'Requests whose results have not been collected',
    most: 10_000,
    past: 'The answer is `F`',
    refusal: /^F 10000 requests are open/m,
    isSlow: true,
    async attempt(n) {
      const said = await blahpd(many(n, (id) => `BLAH_PING ${id + 1} nqs\n`));
      return said.match(/^S\r$/gm)?.length === n ? ACCEPTED : said;
    },
  },
];

/** A command on a file. `isRead` tells whether it got past the limit. */
const onFile = (program, args, isRead) => (what, most, unit, refusal, make) => ({
  what,
  most,
  unit,
  past: EXITS,
  refusal: new RegExp(`^1 .*${refusal}`),
  isSlow: true,
  async attempt(n, { ce }) {
    const file = join(scratch(), 'input');
    writeFileSync(file, make(n));
    const env = { X509_USER_PROXY: ce.pki.users.alice.proxy, X509_CERT_DIR: ce.pki.certificates };
    const ended = await run(program, [...args, file], (input) => input.end(), { env });
    return isRead(ended)
      ? ACCEPTED
      : `${ended.code} ${(ended.stderr + ended.stdout).slice(0, 1000).replaceAll('\n', ' ')}`;
  },
});

const parsing = onFile('main.js', ['usage', 'parse', '--json'], ({ stdout }) => stdout.includes('"pid": 7'));
const CSV = 'pid, time [ms]\n7, 1000 ms\n';

const GPU_TOOLS = [
  parsing('Their output, to `crema usage parse`', 32 * MiB, 'bytes', '32 MiB', (n) =>
    CSV.padEnd(n, '#'.padEnd(KiB) + '\n'),
  ),
  parsing('Lines of CSV', 1_000_000, '', '1000000 lines', (n) => CSV + '\n'.repeat(n - 2)),
  parsing('A line of CSV', 65_536, 'characters', '65536 characters', (n) => CSV + '#'.repeat(n)),
  parsing('Rows that cannot be read', 10_000, '', '10000', (n) => CSV + 'x, y\n'.repeat(n)),
  parsing(
    "XML's elements, attributes and comments",
    1_000_000,
    '',
    '1000000 elements',
    (n) =>
      `<nvidia_smi_log><gpu><accounted_processes><accounted_process_info><pid>7</pid></accounted_process_info></accounted_processes></gpu>${'<a/>'.repeat(n - 5)}</nvidia_smi_log>`,
  ),
];

const listing = onFile('glite/job-status.js', ['-i'], ({ stdout, stderr }) =>
  /not a job id/i.test(stdout + stderr),
);

const GLITE = [
  listing('A job-id file', 64 * MiB, 'bytes', '64 MiB', (n) => '##CREAMJOBS##\nx\n#'.padEnd(n - 1) + '#'),
];

/** `make` writes a certificate and its key into a file, and gives the passphrase. */
const proxyRow = (what, most, unit, refusal, make) => ({
  what,
  most,
  unit,
  past: EXITS,
  refusal,
  isSlow: true,
  async attempt(n, { ce }) {
    const file = join(scratch(), 'me');
    const passphrase = make(n, file, ce.pki);
    const args = ['proxy', 'init', '--cert', file, '--out', `${file}.proxy`];
    const { code, stderr } = await run('main.js', args, (input) => input.end(passphrase));
    return code === 0 ? ACCEPTED : stderr;
  },
});

function writePkcs12(file, { hostCert, hostKey }, passphrase, iterations) {
  const files = ['-in', hostCert, '-inkey', hostKey, '-out', file];
  const locked = ['-passout', `pass:${passphrase}`, '-iter', String(iterations), '-nomac'];
  execFileSync('openssl', ['pkcs12', '-export', ...files, ...locked]);
  return passphrase;
}

const PROXY_INIT = [
  proxyRow("A certificate's or key's file", MiB, 'bytes', /limit of 1 MiB/, (n, file, pki) =>
    writeFileSync(file, readFileSync(pki.users.alice.proxy, 'utf8').padEnd(n, '\n')),
  ),
  proxyRow('Iterations of PKCS #12', 1_000_000, '', /limit is 1000000/, (n, file, pki) =>
    writePkcs12(file, pki, '', n),
  ),
  proxyRow('A passphrase on standard input', 4 * KiB, 'bytes', /limit of 4096 bytes/, (n, file, pki) =>
    writePkcs12(file, pki, 'a'.repeat(n), 1),
  ),
];

export const COMMANDS = {
  '`crema proxy init`': PROXY_INIT,
  blahpd: BLAHPD,
  'GPU tools': GPU_TOOLS,
  'gLite commands': GLITE,
};
