import type { AcceleratorModel } from '../../accelerators/model.js';
import { modelWords } from '../../accelerators/names.js';
import type { Resources } from '../launch.js';
import { quote, readShell } from './text.js';

const CLAIMS = readShell(new URL('claims.sh', import.meta.url));

/** For a prelude, where the batch system assigns no devices. It defines `crema_claim_all`, for `crema_acquire` to call. */
export function claimsFor(
  { gpu, mics = 0, wholeNodes }: Resources,
  model: AcceleratorModel,
  claimDir: string,
): string {
  const variables = {
    claim_dir: claimDir,
    whole_nodes: wholeNodes ? 'yes' : '',
    gpus: String(gpu?.count ?? 0),
    mics: String(mics),
    vendor: model.vendor?.toLowerCase() ?? '',
    model_words: modelWords(model.name ?? '').join(' '),
    profile: model.isMig
      ? (/\d+g\.\d+gb/i.exec(`${model.batchName ?? ''} ${model.name ?? ''}`)?.[0] ?? '')
      : '',
  };
  return [...Object.entries(variables).map(([name, value]) => `crema_${name}=${quote(value)}`), CLAIMS].join(
    '\n',
  );
}
