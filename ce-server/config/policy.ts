import { z } from 'zod';
import { count, word } from '../../base/settings.js';
import { listOf } from './list.js';

const amount = z.int().nonnegative().max(1e9);

export const queueVosSchema = listOf(word, 'must be a list of VO names, such as [enmr.eu, dteam]')
  .min(1)
  .max(1000)
  .describe('The only [VOs that may use](policy.md#vos-of-a-queue) the queue');

export const limitsSchema = z
  .strictObject({
    jobs: count.default(1_000_000).describe('Most [live jobs](policy.md#limits) on the CE'),
    requests: count.default(2048).describe('Most [requests under way](policy.md#under-load) on the CE'),
    perUser: z
      .strictObject({
        jobs: amount.optional().describe('Most live jobs of one user'),
        gpus: amount.optional().describe("Most GPUs in one user's live jobs"),
        requests: count.default(512).describe('Most requests under way of one user'),
      })
      .prefault({}),
    exceptions: z
      .array(
        z.strictObject({
          dn: z
            .string()
            .max(1024)
            .regex(/^(\/|https:)/, 'must be a DN in slash form, or ISSUER,SUBJECT of a token')
            .describe('A user, as `/api/v1/whoami` names them'),
          jobs: amount.optional().describe('Replaces `perUser.jobs` for that user'),
          gpus: amount.optional().describe('Replaces `perUser.gpus` for that user'),
        }),
      )
      .max(10_000)
      .refine((users) => new Set(users.map(({ dn }) => dn)).size === users.length, 'names a user twice')
      .default([]),
  })
  .prefault({});
