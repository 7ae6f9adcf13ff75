// The keys under tokens.
import { z } from 'zod';
import { text, word } from '../../base/settings.js';
import { ACCOUNT, POOL } from '../../security/grid-mapfile.js';
import { listOf } from './list.js';

const mapping = z.strictObject({
  subject: text.optional().describe("The token's `sub`"),
  group: text
    .transform((name) => name.replace(/^\/?/, '/'))
    .optional()
    .describe('One of its groups; `*` stands for any characters'),
  account: text
    .refine((name) => ACCOUNT.test(name) || POOL.test(name), 'must be the name of an account, or of a .pool')
    .refine((name) => name !== 'root', 'must not be root: no job may run as root')
    .describe('The account, or `.pool`, of the tokens that match. The first entry that matches decides'),
});

const issuer = z.strictObject({
  url: text
    .refine(
      (url) => /^https:\/\/[^\s,?#@]+$/.test(url) && URL.canParse(url),
      'must be an https:// URL, with no query and no comma',
    )
    .describe('An issuer of [bearer tokens](tokens.md), exactly as in their `iss`'),
  vo: word.describe('The VO that it speaks for'),
  map: listOf(mapping, 'must be a list, such as [{ group: /vo/pilots, account: pilot }]').min(1).max(10_000),
});

export const tokensSchema = z
  .strictObject({
    audiences: z
      .array(text)
      .min(1)
      .max(100)
      .optional()
      .describe(
        'A token\'s `aud` must hold one; by default `https://HOST:PORT`, `HOST:PORT` or WLCG\'s "any"',
      ),
    issuers: z
      .array(issuer)
      .max(100)
      .refine((all) => new Set(all.map(({ url }) => url)).size === all.length, 'names an issuer twice')
      .default([]),
  })
  .prefault({});
