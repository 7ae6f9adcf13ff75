import { z } from 'zod';
import { RIGHTS } from '../../security/identity.js';

const time = z.iso.datetime();

export const whoami = z.object({
  dn: z.string(),
  name: z.string().describe("For showing: the certificate's common name, or the token's subject"),
  fqans: z.array(z.string()).readonly(),
  vo: z.string().nullable(),
  account: z.string().nullable().describe('Null for an administrator who has none, and cannot submit'),
  isAdmin: z.boolean(),
  rights: z
    .array(z.enum(RIGHTS))
    .readonly()
    .describe('All four, unless a token or a limited proxy has fewer'),
  via: z.enum(['certificate', 'token', 'link']).describe('A proxy counts as a certificate'),
  expiresAt: time.describe('Of the credential, or of the sign-in'),
});

export const portalLink = z.object({
  url: z.string().describe('Signs one browser in, once. Its secret is in the fragment'),
  expiresAt: time.describe('It must be opened before then'),
  signInExpiresAt: time,
});

export const signInRequest = z.strictObject({
  link: z.string().max(100).describe("The secret in the link's fragment"),
});

export const signIn = z.object({
  key: z
    .string()
    .describe('The cookie counts only with this: in the header Crema-Key or, in a GET, as the parameter key'),
  expiresAt: time,
});

export const signedOut = z.object({ ended: z.int().describe('Sign-ins and unused links') });

export type Whoami = z.infer<typeof whoami>;
export type PortalLink = z.infer<typeof portalLink>;
export type SignIn = z.infer<typeof signIn>;
