// docs/first-site.md, word for word, on the lab's Slurm. It installs for real, and so is not among the labs.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { describeWith, root } from '../support/needs.js';
import { blocksOf } from '../support/pages.js';
import { labPki, pkiLabNeeds } from '../support/pki-lab.js';
import { scratch } from '../support/scratch.js';
import { slurmNeeds } from '../support/slurm.js';
import { ENV, sh } from './shell.js';

const needs = { root: true, commands: [...slurmNeeds.commands, ...pkiLabNeeds.commands, 'sudo'] };

describeWith(needs, 'docs/first-site.md', () =>
  it('leads from a checkout to a GPU job on Slurm, and on to real credentials and pool accounts', async () => {
    const [install, configure, account, check, serve, job, open, service, ...more] = blocksOf(
      'docs/first-site.md',
      'sh',
    );
    expect([service, more]).toEqual([expect.stringContaining('systemctl'), []]);
    const [dir, pki] = [scratch(), labPki().dir];

    const startServer = `
      ${serve.trim()} 2>${dir}/log & server=$!
      until grep -qs '"serving"' ${dir}/log; do kill -0 $server || { cat ${dir}/log; false; }; sleep 0.2; done`;
    const stopServer = `kill $server; wait $server || rm ${dir}/log`;
    writeFileSync(
      join(dir, 'with-slurm'),
      `# What the page takes as given.
      useradd alice
      mkdir /srv/shared
      bash ${root}test/labs/slurm up ${dir}/slurm
      . ${dir}/slurm/env

      ${configure}${account}${check}${startServer}
      (cd ${dir}\n${job})
      echo "Slurm ran $(grep -c 'UserId=alice.*JobState=COMPLETED' ${dir}/slurm/log/jobcomp.txt) for alice"
      ${stopServer}

      mkdir -p /etc/grid-security
      cp -r ${pki}/{certificates,vomsdir} /etc/grid-security
      install -m 644 ${pki}/certs/host.pem /etc/grid-security/hostcert.pem
      install -m 400 ${pki}/certs/host.key /etc/grid-security/hostkey.pem
      ${blocksOf('docs/accounts.md', 'sh')[0].replace('enmr.eu', 'testvo').replace('1 200', '1 10')}
      ${open}${startServer}
      export X509_USER_PROXY=${pki}/creds/voms.pem
      crema wait "$(crema submit ${root}examples/hello-gpu.jdl)"
      stat -c 'A member of the VO runs as %U' /srv/shared/crema/enmr*
      ${stopServer}

      ${service.split('\n')[0]}
      grep ^ExecStart /etc/systemd/system/crema.service
      crema init ${dir}/second && grep -E 'hostname|^https' ${dir}/second/crema.yaml`,
    );
    writeFileSync(join(dir, 'all'), `${install}\nbash ${root}test/labs/isolated bash -e ${dir}/with-slurm`);

    await sh(`bash test/package/copy-source ${dir}/crema`, root);
    const env = { npm_config_prefix: '/usr/local', PATH: `/usr/local/bin:${ENV.PATH}` };
    const screen = await sh(
      `bash ${root}test/labs/throwaway-host bash -e ${dir}/all 2>&1`,
      join(dir, 'crema'),
      env,
    );

    expect(screen).toContain('Written for slurm');
    expect(screen).toMatch(/cream-slurm-gpu .*production/);
    expect(screen).toMatch(/^GPU 0 on \S+$/m);
    expect(screen).toMatch(/^Slurm ran [12] for alice$/m);
    expect(screen).toMatch(/^A member of the VO runs as enmr\d+$/m);
    expect(screen).toContain(
      '/usr/local/lib/node_modules/crema/dist/cli/main.js serve -c /etc/crema/crema.yaml',
    );
    expect(screen).toMatch(/hostname: "localhost".*\nhttps: .*\/etc\/grid-security\/hostcert.pem/);
  }),
);
