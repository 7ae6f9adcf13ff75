// All that is made of the configuration, may fail, and is made again by a reload. Making it changes nothing.
import { isDeepStrictEqual } from 'node:util';
import { BanList } from '../security/ban-list.js';
import { GridMapfile } from '../security/grid-mapfile.js';
import { publishSettingsOf } from './apel/settings.js';
import { type BatchSystem, siteControlFor } from './batch-system.js';
import type { LoadedConfig } from './config/load.js';
import { networksOf } from './config/metrics.js';
import { siteFeatures } from './features/features.js';
import { readRoles, verifierOf } from './gate-setup.js';
import { readHostCredential } from './host-credential.js';
import { Publisher } from './publisher.js';
import { InstalledSoftware } from './software/installed.js';

type OnProblem = (message: string) => void;

type Access = Awaited<ReturnType<typeof readAccess>>;
export type Settings = Awaited<ReturnType<typeof completeSettings>>;

/** The part that needs neither the state folder nor the batch system, so that a mistake in it is found before either is touched. */
export async function readAccess(loaded: LoadedConfig, onProblem: OnProblem) {
  const { config, using } = loaded;
  const { gridMapfile, banFile } = config.users;
  await using('https', () => readHostCredential(config.https));
  return {
    config,
    publishing:
      config.accounting.publish && (await using('accounting.publish', () => publishSettingsOf(config))),
    mapfile: await using('users.gridMapfile', () => new GridMapfile(gridMapfile, onProblem)),
    banFile:
      banFile === undefined ? undefined : await using('users.banFile', () => new BanList(banFile, onProblem)),
    roles: await readRoles(loaded),
    tokens: await verifierOf(config, onProblem),
    mayScrape: networksOf(config.metrics.allow),
  };
}

export async function completeSettings(
  { config, using }: LoadedConfig,
  access: Access,
  batch: BatchSystem,
  onProblem: OnProblem,
  installed = new InstalledSoftware(config.software, batch.runner),
) {
  const siteControl = await using('lrms', () => siteControlFor(config, batch));
  const features = siteFeatures(config, batch, installed);
  const publisher = new Publisher(config, { ...batch, features }, onProblem);
  await using('cloud.flavours', () => publisher.loadFlavours());
  return { ...access, siteControl, features, publisher };
}

/** What was learnt under the settings `before` is kept where its keys are the same: issuers' keys, and the site's software. */
export async function renewSettings(
  loaded: LoadedConfig,
  before: Settings,
  batch: BatchSystem,
  onProblem: OnProblem,
): Promise<Settings> {
  const isSame = (key: 'tokens' | 'software') => isDeepStrictEqual(loaded.config[key], before.config[key]);
  const access = {
    ...(await readAccess(loaded, onProblem)),
    ...(isSame('tokens') && { tokens: before.tokens }),
  };
  const known = isSame('software') ? before.features.installed : undefined;
  const settings = await completeSettings(loaded, access, batch, onProblem, known);
  // Jobs that ask for software would be turned away until it is listed.
  const problems = known ? [] : await settings.features.installed.refresh();
  if (problems.length > 0)
    await loaded.using('software', () => Promise.reject(new Error(problems.join('; '))));
  return settings;
}
