import { execFileSync, spawn } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { CREMA, crema } from '../support/cli.js';
import { describeWith } from '../support/needs.js';
import { labPki, pkiLabNeeds } from '../support/pki-lab.js';
import { scratch } from '../support/scratch.js';

const PASSPHRASE = 'grüße, 世界 $x ';
const ALICE = '/DC=org/DC=example/OU=Users/CN=Alice Tester';
const ZOE = '/DC=org/DC=example/OU=Users/CN=Zoë Müller, Jr.';

describeWith(
  { commands: [...pkiLabNeeds.commands, 'grid-proxy-info', 'script', 'certutil', 'pk12util'] },
  'crema proxy init',
  () => {
    let pki;
    let env;
    beforeAll(() => {
      pki = labPki().dir;
      env = {
        X509_CERT_DIR: join(pki, 'certificates'),
        X509_VOMS_DIR: join(pki, 'vomsdir'),
        HOME: '/nonexistent',
      };
    });
    const of = (name) => join(pki, 'certs', name);
    const tool = (command, ...args) =>
      execFileSync(command, args, {
        env: { ...env, PATH: process.env.PATH, LANG: 'C.UTF-8' },
        encoding: 'utf8',
        stdio: 'pipe',
      }).trim();

    function converted(...args) {
      const file = join(scratch(), 'converted');
      tool('openssl', ...args, '-out', file);
      return file;
    }
    const locked = ['-passout', `pass:${PASSPHRASE}`];
    const lockedKey = (...args) => converted(...args, '-in', of('alice.key'), ...locked);
    const pkcs12 = (user, ...args) =>
      converted(
        'pkcs12',
        '-export',
        '-in',
        of(`${user}.pem`),
        '-inkey',
        of(`${user}.key`),
        '-name',
        'Zoë',
        ...args,
      );

    async function init(args, { input = `${PASSPHRASE}\n`, more } = {}) {
      const file = join(scratch(), 'proxy');
      return {
        file,
        ...(await crema(['proxy', 'init', ...args], {
          env: { ...env, X509_USER_PROXY: file, ...more },
          input,
        })),
      };
    }

    async function expectProxy({ file, code, stderr }, dn) {
      expect([code, stderr]).toEqual([0, '']);
      expect(statSync(file).mode & 0o777).toBe(0o600);
      expect(
        tool(
          'openssl',
          'verify',
          '-allow_proxy_certs',
          '-CApath',
          env.X509_CERT_DIR,
          '-untrusted',
          file,
          file,
        ),
      ).toMatch(/: OK$/);
      expect(tool('grid-proxy-info', '-f', file, '-type')).toBe('RFC 3820 compliant impersonation proxy');
      expect(JSON.parse((await crema(['proxy', 'verify', file, '--json'], { env })).stdout).dn).toBe(dn);
    }

    it('lasts 12 hours or as long as asked, as Globus and VOMS see it', async () => {
      const alice = ['--cert', of('alice.pem'), '--key', of('alice.key')];
      const made = await init(alice);
      await expectProxy(made, ALICE);
      expect(tool('grid-proxy-info', '-f', made.file, '-identity', '-strength')).toBe(`${ALICE}\n2048`);
      expect(tool('voms-proxy-info', '-file', made.file, '-timeleft') / 3600).toBeCloseTo(12, 1);
      expect(
        tool('voms-proxy-info', '-file', (await init([...alice, '--hours', '1.5'])).file, '-timeleft') / 3600,
      ).toBeCloseTo(1.5, 1);

      const longest = await init([...alice, '--hours', '100000', '--json']);
      expect(longest.stderr).toContain('ends with your certificate');
      const end = new Date(new X509Certificate(readFileSync(of('alice.pem'))).validTo).toISOString();
      expect(JSON.parse(longest.stdout)).toEqual({ file: longest.file, dn: ALICE, expiresAt: end });
    });

    it.each([
      ['PKCS #8', ['pkey', '-aes256']],
      ['PKCS #8 and triple DES', ['pkcs8', '-topk8', '-v1', 'PBE-SHA1-3DES']],
      ["OpenSSL's old format", ['rsa', '-traditional', '-des3']],
    ])('opens a key in %s, and not with a wrong passphrase', async (_, how) => {
      const args = ['--cert', of('alice.pem'), '--key', lockedKey(...how)];
      await expectProxy(await init(args), ALICE);
      const wrong = await init(args, { input: 'wrong\n' });
      expect([wrong.code, wrong.stderr, existsSync(wrong.file)]).toEqual([
        1,
        `crema: the passphrase does not open ${args[3]}\n`,
        false,
      ]);
    });

    it.each([
      ["OpenSSL 3's AES", locked],
      ['the legacy RC2 and triple DES', [...locked, '-legacy']],
      ['plain certificates', [...locked, '-certpbe', 'NONE']],
    ])('opens PKCS #12 with %s, and keeps a name that is not ASCII', async (_, how) => {
      const args = ['--cert', pkcs12('utf8', '-certfile', join(pki, 'ca/trusted.pem'), ...how)];
      const made = await init(args);
      await expectProxy(made, ZOE);
      expect(readFileSync(made.file, 'utf8').match(/BEGIN CERTIFICATE/g)).toHaveLength(2);
      expect(readFileSync(made.file, 'utf8')).toContain(readFileSync(of('utf8.pem'), 'utf8'));
      expect((await init(args, { input: 'wrong' })).stderr).toContain('the passphrase does not open');
    });

    it("opens the PKCS #12 of NSS, which is Firefox's", async () => {
      const dir = scratch();
      tool('certutil', '-N', '-d', dir, '--empty-password');
      tool('pk12util', '-d', dir, '-i', pkcs12('alice', '-passout', 'pass:a'), '-W', 'a');
      tool('pk12util', '-d', dir, '-o', join(dir, 'me.p12'), '-n', 'Zoë', '-W', PASSPHRASE);
      await expectProxy(await init(['--cert', join(dir, 'me.p12')]), ALICE);
    });

    it('asks for no passphrase where there is none, and signs with an EC key', async () =>
      expectProxy(
        await init(['--cert', pkcs12('ec', '-passout', 'pass:')], { input: '' }),
        '/DC=org/DC=example/OU=Users/CN=Eve Curve',
      ));

    it('reads one file with both, and a passphrase, as Windows saves them', async () => {
      const file = join(scratch(), 'me.pem');
      const text = [lockedKey('rsa', '-traditional', '-aes128'), of('alice.pem')]
        .map((part) => readFileSync(part, 'utf8'))
        .join('\n');
      writeFileSync(file, `\uFEFF${text.replaceAll('\n', '\r\n')}`, { mode: 0o600 });
      await expectProxy(await init(['--cert', file], { input: `\uFEFF${PASSPHRASE}\r\n` }), ALICE);
    });

    it('looks in the variables, then for PEM in ~/.globus, then for PKCS #12 there', async () => {
      const HOME = scratch();
      const put = (file, name) => copyFileSync(file, join(HOME, '.globus', name));
      expect((await init([], { more: { HOME } })).stderr).toMatch(
        /no certificate at .*usercert.pem or .*usercred.p12/,
      );
      mkdirSync(join(HOME, '.globus'));
      put(pkcs12('utf8', ...locked), 'usercred.p12');
      await expectProxy(await init([], { more: { HOME } }), ZOE);
      put(of('alice.pem'), 'usercert.pem');
      put(of('alice.key'), 'userkey.pem');
      await expectProxy(await init([], { more: { HOME } }), ALICE);
      await expectProxy(
        await init([], { more: { HOME, X509_USER_CERT: of('utf8.pem'), X509_USER_KEY: of('utf8.key') } }),
        ZOE,
      );
    });

    async function atTerminal(keys) {
      const file = join(scratch(), 'proxy');
      const line = `${process.execPath} ${CREMA} proxy init --cert ${pkcs12('alice', ...locked)} -o ${file}`;
      const terminal = spawn('script', ['-qec', line, '/dev/null']);
      let screen = '';
      terminal.stdout.on('data', (chunk) => {
        if ((screen += chunk).endsWith(': ')) terminal.stdin.write(keys);
      });
      const [code] = await once(terminal, 'close');
      return { file, code, screen };
    }

    it('asks on a terminal without echo, and stops at Ctrl-C', async () => {
      const { screen, ...made } = await atTerminal(`x\x7f${PASSPHRASE}\r`);
      expect(screen).toMatch(/^Passphrase for \S+: \r\n\S+ is your new proxy/);
      await expectProxy({ ...made, stderr: '' }, ALICE);
      const stopped = await atTerminal('gr\x03');
      expect([stopped.code, existsSync(stopped.file)]).toEqual([1, false]);
    });

    it('replaces an open file by a closed one, and never the certificate or a link', async () => {
      const [cert, dir] = [pkcs12('alice', ...locked), scratch()];
      const file = join(dir, 'proxy');
      writeFileSync(file, 'old', { mode: 0o666 });
      await expectProxy({ ...(await init(['--cert', cert, '-o', file])), file }, ALICE);
      symlinkSync(file, join(dir, 'link'));
      expect((await init(['--cert', cert, '-o', join(dir, 'link')])).stderr).toContain(
        'is not a regular file',
      );
      expect((await init(['--cert', cert, '-o', cert])).stderr).toContain('which the proxy would replace');
      expect((await init(['--cert', cert, '-o', join(dir, 'no/such')])).stderr).toContain(
        'its folder does not exist',
      );
    });

    it('refuses with the cause', async () => {
      const cut = join(scratch(), 'cut.p12');
      const large = join(scratch(), 'large');
      writeFileSync(cut, readFileSync(pkcs12('alice', ...locked)).subarray(0, 900));
      writeFileSync(large, Buffer.alloc(2 ** 20 + 1));
      for (const [cert, key, cause, input] of [
        [of('expired.pem'), of('expired.key'), /expired at .*from your CA/],
        [of('alice.pem'), of('bob.key'), /is not that of the certificate/],
        [of('alice.pem'), of('alice.pem'), /holds no private key/],
        [of('alice.key'), of('alice.key'), /holds no certificate/],
        [join(pki, 'ca/trusted.pem'), join(pki, 'ca/trusted.key'), /is a CA's/],
        [cut, cut, /cannot be read as PKCS #12/],
        [large, large, /limit of 1 MiB/],
        [pkcs12('alice', ...locked, '-iter', '1000001', '-nomac'), '', /the limit is 1000000/],
        [pkcs12('alice', ...locked, '-certpbe', 'camellia-256-cbc'), '', /algorithm .* openssl pkcs12/],
        [pkcs12('alice', ...locked), '', /needs a passphrase/, ''],
        [pkcs12('alice', ...locked), '', /limit of 4096 bytes/, 'a'.repeat(4097)],
      ]) {
        expect(await init(['--cert', cert, '--key', key], { input })).toMatchObject({
          code: 1,
          stderr: expect.stringMatching(cause),
        });
      }
      expect((await init(['--voms', 'enmr.eu'])).stderr).toContain('use voms-proxy-init -voms enmr.eu');
    });
  },
);
