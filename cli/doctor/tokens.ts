import { counted } from '../../base/counted.js';
import { messageOf } from '../../base/errors.js';
import { listed } from '../../base/listed.js';
import type { Config } from '../../ce-server/config/schema.js';
import { audiencesOf, keysOf } from '../../ce-server/gate-setup.js';
import { BanList } from '../../security/ban-list.js';
import { type Mapping, POOL } from '../../security/grid-mapfile.js';
import { failure, type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';

/** The issuers' maps, for the checks of accounts. They have no line in the grid-mapfile. */
export const tokenMappings = ({ tokens }: Config): Mapping[] =>
  tokens.issuers.flatMap(({ url, map }) =>
    map.map(({ subject, account }) => ({
      pattern: `${url},${subject ?? '*'}`,
      kind: subject === undefined ? 'dn-pattern' : 'dn',
      account,
      isPool: POOL.test(account),
      line: 0,
    })),
  );

export async function* checkTokens({ config }: Site): AsyncGenerator<Finding> {
  const { issuers } = config.tokens;
  if (issuers.length === 0) {
    yield ok('no issuer is configured, so every caller needs a certificate');
    return;
  }
  yield* await Promise.all(issuers.map((issuer) => checkIssuer(config, issuer)));
  yield ok(`a token must be for ${listed(audiencesOf(config))}`);

  for (const { url, map } of issuers) {
    const forAll = map.findIndex(({ subject, group }) => subject === undefined && group === undefined);
    if (forAll >= 0 && forAll < map.length - 1)
      yield warning(
        `entry ${forAll + 1} in the map of ${url} matches every token, so those after it are never used`,
        'put it last',
      );
  }
}

async function checkIssuer(config: Config, { url, vo }: { url: string; vo: string }): Promise<Finding> {
  try {
    const { length } = await keysOf(config, url);
    return length > 0
      ? ok(`${url} speaks for ${vo}, and publishes ${counted(length, 'key')}`)
      : failure(`${url} publishes no RSA or EC signing key with a kid`, "tell the issuer's operators");
  } catch (error) {
    return failure(
      `cannot get the keys of ${url}: ${messageOf(error)}`,
      "write the URL as in the tokens' iss, let the CE reach it, and have its CA in trust.certificates",
    );
  }
}

export function* checkBans({ config }: Site): Generator<Finding> {
  const { banFile } = config.users;
  try {
    yield ok(
      banFile === undefined
        ? 'there is no ban list'
        : `${counted(new BanList(banFile).size, 'ban')} in ${banFile}`,
    );
  } catch (error) {
    yield failure(messageOf(error), 'mend the file that users.banFile names; it may be empty');
  }
}
