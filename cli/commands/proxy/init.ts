import { createPublicKey, randomUUID } from 'node:crypto';
import { existsSync, lstatSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { codeOf, CremaError, messageOf } from '../../../base/errors.js';
import { gridEnvironment } from '../../../client/environment.js';
import { formatTime } from '../../jobs.js';
import { examples, jsonOption, positiveNumber } from '../../options.js';
import { askPassphrase } from '../../passphrase.js';
import { print, printFields, printJson, warn } from '../../terminal.js';

interface Options {
  readonly cert?: string;
  readonly key?: string;
  readonly out?: string;
  readonly hours: number;
  readonly voms?: string;
  readonly json?: boolean;
}

const usual = (name: string) => join(homedir(), '.globus', name);

function findCertificate(): string {
  const places = [usual('usercert.pem'), usual('usercred.p12')];
  const found = process.env.X509_USER_CERT || places.find((file) => existsSync(file));
  if (found) return found;
  throw new CremaError(
    'invalid-input',
    `there is no certificate at ${places.join(' or ')}; name yours with --cert or X509_USER_CERT`,
  );
}

function checkTarget(file: string, sources: readonly string[]): void {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  const refuse = (cause: string) => {
    throw new CremaError('invalid-input', `${file} ${cause}; choose another with --out or X509_USER_PROXY`);
  };
  if (stats && !stats.isFile()) refuse('is not a regular file');
  if (stats && sources.some((source) => existsSync(source) && realpathSync(source) === realpathSync(file)))
    refuse('is your certificate or its key, which the proxy would replace');
}

/** By a rename: a file that is there, perhaps somebody else's in /tmp, would keep its owner and mode. */
function writePrivately(file: string, text: string): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flag: 'wx' });
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    const cause = codeOf(error) === 'ENOENT' ? 'its folder does not exist' : messageOf(error);
    throw new CremaError('invalid-input', `cannot write ${file}: ${cause}; choose another with --out`);
  }
}

export const init = new Command('init')
  .description('make a proxy, with no VOMS attributes, from your certificate')
  .option(
    '--cert <file>',
    'PEM or PKCS #12; by default X509_USER_CERT, or usercert.pem or usercred.p12 in ~/.globus',
  )
  .option('--key <file>', 'its key, if that is apart; by default X509_USER_KEY or ~/.globus/userkey.pem')
  .option('-o, --out <file>', 'where to write it; by default X509_USER_PROXY or /tmp/x509up_u<uid>')
  .option('--hours <hours>', 'how long it lasts', positiveNumber, 12)
  .addOption(new Option('--voms <vo>').hideHelp())
  .addOption(jsonOption())
  .addHelpText(
    'after',
    "\nThe passphrase is asked for on the terminal, or read from standard input.\nFor a VO's attributes use voms-proxy-init -voms VO instead, which reads the same files.\n" +
      examples(
        'crema proxy init',
        'crema proxy init --cert me.p12 --hours 48',
        'crema proxy init < passphrase.txt',
      ),
  )
  .action(async ({ cert, key, out: file = gridEnvironment().proxyFile, hours, voms, json }: Options) => {
    if (voms !== undefined)
      throw new CremaError(
        'invalid-input',
        `Crema asks no VOMS server for attributes; use voms-proxy-init -voms ${voms}, or arcproxy -S ${voms}`,
      );
    const { readCertificate } = await import('../../../security/certificate.js');
    const { formatProxyFile } = await import('../../../security/credential.js');
    const { newRsaKey } = await import('../../../security/keys.js');
    const { signProxy } = await import('../../../security/proxy.js');
    const { readUserCertificate } = await import('../../../security/user-certificate.js');

    const certFile = cert ?? findCertificate();
    const keyFile = key ?? (process.env.X509_USER_KEY || usual('userkey.pem'));
    checkTarget(file, [certFile, keyFile]);
    const [user, proxyKey] = await Promise.all([
      readUserCertificate(certFile, keyFile, askPassphrase),
      newRsaKey(),
    ]);
    if (statSync(user.keyFile).mode & 0o077) warn(`others can read ${user.keyFile}; close it with chmod 600`);

    const proxy = signProxy(user.chain, user.key, createPublicKey(proxyKey), hours * 3600);
    writePrivately(file, formatProxyFile([proxy, ...user.chain.map(({ der }) => der)], proxyKey));

    const { notAfter } = readCertificate(proxy);
    if (notAfter === user.chain[0].notAfter)
      warn(`the proxy ends with your certificate, before ${hours} hours are over`);
    const dn = user.chain.find((certificate) => !certificate.proxy)?.subject.text;
    const expiresAt = new Date(notAfter).toISOString();
    if (json) return printJson({ file, dn, expiresAt });
    print(`${file} is your new proxy`);
    printFields([
      ['DN', dn],
      ['Expires', formatTime(expiresAt)],
    ]);
  });
