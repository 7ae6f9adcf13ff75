import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { messageOf } from '../../base/errors.js';
import { configOption, examples, jsonOption } from '../options.js';
import { printJson, warn } from '../terminal.js';

export const info: Command = new Command('info')
  .description("print the site's GLUE tree as LDIF; it needs no running server")
  .addOption(configOption())
  .addOption(jsonOption())
  .addOption(new Option('--schema', "print what a BDII's schema needs beyond GLUE 2.0").conflicts('json'))
  .addHelpText('after', examples('crema info -c crema.yaml', 'crema info --schema > crema.schema'))
  .action(async ({ config, json, schema }: { config?: string; json?: boolean; schema?: boolean }) => {
    if (schema) {
      const { schemaAdditions } = await import('../../infoprovider/glue/additions.js');
      process.stdout.write(schemaAdditions());
      return;
    }
    const { toLdif } = await import('../../infoprovider/ldif.js');
    const tree = await treeOf(
      config ?? info.error("error: required option '-c, --config <file>' not specified"),
    );
    if (json) printJson(tree);
    else process.stdout.write(toLdif(tree));
  });

/** A BDII should get a tree whatever is wrong, so that it learns what is. */
async function treeOf(configFile: string) {
  const { loadConfig } = await import('../../ce-server/config/load.js');
  const { openBatchSystem } = await import('../../ce-server/batch-system.js');
  const { accessOf, gridJobsOf, Publisher } = await import('../../ce-server/publisher.js');
  const { siteFeatures } = await import('../../ce-server/features/features.js');
  const { assumeStoredInventory } = await import('../../ce-server/inventory-refresher.js');
  const { Intake } = await import('../../ce-server/policy/intake.js');
  const { Database } = await import('../../ce-server/store/database.js');
  const { Store } = await import('../../ce-server/store/store.js');
  const { GridMapfile } = await import('../../security/grid-mapfile.js');
  const { config } = loadConfig(configFile);
  const batch = await openBatchSystem(config, warn);
  await batch.cluster.refresh();
  const { problem } = batch.cluster.status;
  if (problem !== undefined) warn(problem);
  const features = siteFeatures(config, batch);
  for (const each of await features.installed.refresh()) warn(each);

  const access = orWithout('VOs and policies', () =>
    accessOf(new GridMapfile(config.users.gridMapfile), config.trust.vomsdir),
  );
  const known = orWithout('job counts of VOs', () => {
    if (!statSync(join(config.stateDir, 'crema.db'), { throwIfNoEntry: false })) return { gridJobs: [] };
    const db = Database.openToRead(config.stateDir);
    try {
      const store = new Store(db);
      if (problem !== undefined) assumeStoredInventory(batch.cluster, store);
      return { gridJobs: [...gridJobsOf(db)].flat(), isDraining: !new Intake(store).isOpen };
    } finally {
      db.close();
    }
  });
  return new Publisher(config, { ...batch, features }, warn).tree({ access, ...known });
}

function orWithout<T>(what: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    warn(`${what} are left out: ${messageOf(error)}`);
    return undefined;
  }
}
