import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { discover } from '../../client/index.js';
import { toLdif } from '../../infoprovider/ldif.js';
import { inventory, queue } from '../infoprovider/cluster.js';
import { crema } from '../support/cli.js';
import { describeWith, root, samples } from '../support/needs.js';
import { freePorts } from '../support/ports.js';
import { scratch } from '../support/scratch.js';
import { find, treeOf } from './sources.js';

const GRID = 'GLUE2GroupID=grid,o=glue';

/** A site's entries as a top BDII holds them: moved, and without their applications. */
function inTopBdii(domain, tree) {
  const dn = `GLUE2DomainID=${domain},${GRID}`;
  const moved = tree
    .filter((entry) => entry.dn.endsWith(',o=glue') && !entry.dn.startsWith('GLUE2ApplicationEnvironmentID'))
    .map((entry) => ({ ...entry, dn: entry.dn.replace(/o=glue$/, dn) }));
  return [
    { dn, attributes: { objectClass: ['GLUE2Domain', 'GLUE2AdminDomain'], GLUE2DomainID: [domain] } },
    ...moved,
  ];
}

describeWith(
  { commands: ['slapd', 'ldapadd'], samples: true },
  "OpenLDAP with a CREAM CE's tree and two of ours",
  () => {
    const lab = `${root}/test/labs/slapd`;
    const dir = scratch();
    let url, cream;

    beforeAll(async () => {
      const many = { ...inventory, queues: Array.from({ length: 600 }, (_, index) => queue(`q${index}`)) };
      const ours = [
        { dn: GRID, attributes: { objectClass: ['GLUE2Group'], GLUE2GroupID: ['grid'] } },
        ...inTopBdii('A', treeOf('a', {}, { glue: '2.0', software: ['gromacs'] })),
        ...inTopBdii('B', treeOf('b', { inventory: many })),
      ];
      const example = readFileSync(`${samples}/glue/example.ldif`, 'utf8').split('dn: o=grid')[0];
      writeFileSync(`${dir}/tree.ldif`, `${example}\n${toLdif(ours)}`);
      const port = await freePorts(1);
      execFileSync(lab, ['up', dir, `${dir}/tree.ldif`, `${port}`]);
      url = `ldap://127.0.0.1:${port}`;
      cream = `${url}/GLUE2GroupID=resource,o=glue`;
    });
    afterAll(() => execFileSync(lab, ['down', dir]));

    it('gives every queue, over several pages, or those below a base', async () => {
      expect((await find([url])).queues).toHaveLength(2 + 2 + 600);
      expect((await find([`${url}/GLUE2DomainID=A,${GRID}`])).queues).toMatchObject([
        { queue: 'batch' },
        { queue: 'gpu' },
      ]);
      await expect(find([`${url}/GLUE2DomainID=C,${GRID}`])).rejects.toThrow(/cannot search GLUE2DomainID=C/);
    });

    it("reads CREAM's shares as queues, and claims no free count that CREAM cannot give", async () => {
      expect((await find([cream])).queues).toMatchObject([
        {
          id: 'ce.example.org:8443/cream-slurm-batch',
          vos: ['dteam'],
          accelerators: [{ type: 'MIC', total: 2, free: 2 }],
        },
        {
          id: 'ce.example.org:8443/cream-slurm-gpu',
          submittable: false,
          vos: ['enmr.eu', 'dteam'],
          waitingJobs: 3,
          accelerators: [
            { model: 'Tesla K20m', memoryMiB: 5119, total: 6, free: null },
            { model: 'A100-SXM4-40GB', memoryMiB: 40960, total: 4, free: null },
          ],
        },
      ]);
    });

    const software = (tag) => `Member("${tag}", other.GlueHostApplicationSoftwareRunTimeEnvironment)`;
    it.each([
      ['GPUNumber = 4; GPUModel = "a100"; GPUMinCapability = "8.0";', ['gpu']],
      ['GPUNumber = 4; GPUModel = "Tesla K20m";', []],
      ['MICNumber = 2;', ['batch']],
      ['MICNumber = 2; VirtualOrganisation = "enmr.eu";', []],
      ['MaxWallTime = 50000;', ['batch']],
      [`CERequirements = ${JSON.stringify(software('CUDA-11.4'))};`, ['gpu']],
      [
        `Requirements = ${software('CUDA')} && other.GlueHostNetworkAdapterOutboundIP && other.GlueHostOperatingSystemName == "centos";`,
        ['gpu'],
      ],
      ['Rank = other.GlueCEStateEstimatedResponseTime;', ['gpu', 'batch']],
    ])("matches %s with CREAM's %j", async (jdl, names) => {
      expect((await find([cream], jdl)).queues.map((found) => found.queue)).toEqual(names);
    });

    it('finds our software tags, though a BDII drops applications', async () => {
      const { queues } = await find(
        [url],
        `CERequirements = ${JSON.stringify(software('gromacs'))}; GPUNumber = 1;`,
      );
      expect(queues).toMatchObject([{ id: 'a:8443/cream-slurm-gpu', submittable: true }]);
    });

    it('can evaluate the Requirements of every public JDL file', async () => {
      const reasons = [];
      for (const name of readdirSync(`${samples}/jdl`).filter((file) => file.endsWith('.jdl'))) {
        const options = {
          ldap: [url],
          jdl: readFileSync(`${samples}/jdl/${name}`, 'utf8'),
          proxyFile: '/nonexistent',
        };
        const refusal = name.startsWith('wms-dag') ? 'invalid-input' : 'invalid-jdl';
        const found = await discover(options).catch((error) => void expect(error.code).toBe(refusal));
        reasons.push(...(found?.rejected ?? []).map(({ reason }) => reason));
      }
      expect(new Set(reasons.filter((reason) => reason.startsWith('Requirements')))).toEqual(
        new Set(['Requirements is false']),
      );
    });

    it("submits to no other product's CE", async () => {
      const { code, stderr } = await crema(['submit', '--ldap', cream, '-'], {
        input: 'Executable = "/bin/true";',
        env: { X509_USER_PROXY: '/nonexistent' },
      });
      expect([code, stderr]).toEqual([1, expect.stringContaining('submits only to Crema')]);
    });
  },
);
