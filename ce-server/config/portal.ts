import { z } from 'zod';
import { seconds } from '../../base/settings.js';

export const portalSchema = z
  .strictObject({
    enabled: z.boolean().default(true).describe('Whether the [portal](portal-sign-in.md) is served'),
    linkSeconds: seconds.max(3600).default(300).describe('Time to open the link that `crema portal` prints'),
    signInHours: z
      .number()
      .positive()
      .max(168)
      .default(12)
      .describe('How long a sign-in by link lasts, if its credential does'),
  })
  .prefault({});

export type PortalSettings = z.output<typeof portalSchema>;
