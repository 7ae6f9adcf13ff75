import { Command } from 'commander';
import { gridEnvironment } from '../../client/environment.js';
import { formatTime } from '../jobs.js';
import { examples, jsonOption } from '../options.js';
import { print, printFields, printJson, warn } from '../terminal.js';
import { init } from './proxy/init.js';

const EXAMPLES = examples(
  'crema proxy verify',
  'X509_CERT_DIR=certificates X509_VOMS_DIR=vomsdir crema proxy verify proxy.pem --json',
);

const verify = new Command('verify')
  .description("apply a CE's checks to a proxy, trusting X509_CERT_DIR and X509_VOMS_DIR")
  .argument('[file]', 'the proxy; by default X509_USER_PROXY')
  .addOption(jsonOption())
  .addHelpText('after', EXAMPLES)
  .action(async (given: string | undefined, { json }: { json?: boolean }) => {
    const { readCredential } = await import('../../security/credential.js');
    const { TrustStore } = await import('../../security/trust-store.js');
    const { authenticate } = await import('../../security/authenticate.js');
    const { proxyFile, certDir, vomsDir } = gridEnvironment();
    const file = given ?? proxyFile;
    const { chain } = readCredential(file);
    const identity = authenticate(
      chain,
      new TrustStore({ certificates: certDir, vomsdir: vomsDir, onProblem: warn }),
    );

    const { dn, fqans, vo = null, limited } = identity;
    const expiresAt = new Date(identity.expiresAt).toISOString();
    if (json) return printJson({ dn, fqans, vo, limited, expiresAt });
    print(`${file} is a valid${limited ? ', limited' : ''} credential`);
    printFields([
      ['DN', dn],
      ['VO', vo],
      ...fqans.map((fqan) => ['FQAN', fqan] as const),
      ['Expires', formatTime(expiresAt)],
    ]);
  });

export const proxy = new Command('proxy')
  .description('make or check a proxy')
  .addCommand(init)
  .addCommand(verify)
  .addHelpText('after', examples('crema proxy init', 'crema proxy verify'));
