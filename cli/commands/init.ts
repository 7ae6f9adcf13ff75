import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { CremaError } from '../../base/errors.js';
import { BATCH_TYPES, type BatchType } from '../../blah/types.js';
import { examples } from '../options.js';
import { isInPath } from '../programs.js';
import { note, print, warn } from '../terminal.js';

const GRID = '/etc/grid-security';

/** A pod sees no folder of the CE's. */
const nextFor = (lrms: string): string =>
  ({
    local: '',
    kubernetes:
      ", apply Crema's conf/kubernetes/rbac.yaml, and set lrms.kubeconfig to that account's credentials",
  })[lrms] ?? ', and sandboxDir to a folder that the worker nodes share';

const configuration = (
  lrms: string,
) => `# Paths are relative to this file. docs/configuration.md has every key.
site:
  name: MY-SITE # as in GOCDB
  hostname: ${JSON.stringify(hostname())} # as in the host certificate

stateDir: state # on a local disk
# sandboxDir: /shared/crema # job folders, at the same path on every worker node; by default in stateDir

https: { listen: "0.0.0.0:8443", cert: ${GRID}/hostcert.pem, key: ${GRID}/hostkey.pem }
ldap: { listen: "0.0.0.0:2170" }
trust: { certificates: ${GRID}/certificates, vomsdir: ${GRID}/vomsdir }
users: { gridMapfile: ${GRID}/grid-mapfile, admins: [] }

lrms: { type: ${lrms} } # queues and accelerators are discovered; Crema's conf/${lrms}.yaml shows more

# APEL refuses records that have no benchmark: set the score of one core before the first job.
# accounting: { benchmark: { type: HEPscore23, value: 15.5 } }
`;

const SUDOERS_HEAD = `# Lets the CE's account act as the accounts of the group gridusers, and as nobody else.
# Node.js and Crema must belong to root, and be readable by those accounts. See docs/accounts.md.
`;

/**
 * The programs that give a batch system away. Three of them have a qsub, and Slurm can imitate qsub, pbsnodes and
 * bsub. HTCondor is often there only to bring grid jobs to another system, and kubectl for any number of reasons.
 */
const SIGNS: Record<Exclude<BatchType, 'local'>, { has: readonly string[]; lacks?: string }> = {
  slurm: { has: ['sbatch'] },
  lsf: { has: ['bsub', 'bhosts'] },
  pbspro: { has: ['qsub', 'pbs_rstat'] },
  torque: { has: ['qsub', 'qmgr'], lacks: 'pbs_rstat' },
  sge: { has: ['qsub', 'qconf'] },
  htcondor: { has: ['condor_submit'] },
  kubernetes: { has: ['kubectl'] },
};

function detect(): string {
  const [first, ...others] = Object.entries(SIGNS)
    .filter(([, { has, lacks }]) => has.every(isInPath) && (lacks === undefined || !isInPath(lacks)))
    .map(([type]) => type);
  // A pod has no need of kubectl.
  if (first === undefined && process.env.KUBERNETES_SERVICE_HOST) return 'kubernetes';
  if (first === undefined)
    warn('no batch system is in PATH, so jobs will run on this machine; --lrms chooses another');
  else if (others.length > 0)
    warn(`PATH has ${first}, and also ${others.join(' and ')}; --lrms chooses another`);
  return first ?? 'local';
}

export const init = new Command('init')
  .description('write a configuration and a sudo rule to start from')
  .argument('<dir>', 'the folder to write crema.yaml and sudoers in')
  .addOption(
    new Option('--lrms <type>', 'the batch system; by default the one whose programs are in PATH').choices(
      BATCH_TYPES,
    ),
  )
  .addHelpText('after', examples('crema init /opt/crema-site', 'crema init /opt/crema-site --lrms htcondor'))
  .action(async (dir: string, options: { lrms?: string }) => {
    const { sudoRule } = await import('../sudo-rule.js');
    const [configFile, ruleFile] = [join(dir, 'crema.yaml'), join(dir, 'sudoers')];
    const existing = [configFile, ruleFile].find((file) => existsSync(file));
    if (existing)
      throw new CremaError(
        'conflict',
        `${existing} exists already, and was left as it is; choose another folder`,
      );
    const lrms = options.lrms ?? detect();
    mkdirSync(dir, { recursive: true });
    writeFileSync(configFile, configuration(lrms));
    writeFileSync(ruleFile, `${SUDOERS_HEAD}${sudoRule(['%gridusers'])}\n`);
    print(configFile);

    const missing = ['hostcert.pem', 'hostkey.pem', 'certificates', 'grid-mapfile'].filter(
      (name) => !existsSync(join(GRID, name)),
    );
    const steps = [
      `set site.name in ${configFile}${nextFor(lrms)}`,
      ...(missing.length > 0 ? [`provide ${missing.join(', ')} in ${GRID}, or change their paths`] : []),
      `if jobs run under other accounts than the server's, install ${ruleFile} as /etc/sudoers.d/crema`,
      `crema doctor -c ${configFile}`,
      `crema serve -c ${configFile}`,
    ];
    note(`Written for ${lrms}. Next:\n${steps.map((step, index) => `  ${index + 1}. ${step}`).join('\n')}`);
  });
