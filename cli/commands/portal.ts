import { Command } from 'commander';
import { clientOf, formatTime } from '../jobs.js';
import { type CommonOptions, examples, jsonOption, resourceOption } from '../options.js';
import { note, print, printJson } from '../terminal.js';

export const portal = new Command('portal')
  .description("print a link that signs a browser in to the CE's portal, with your proxy or token")
  .option('--sign-out', 'instead, end all your sign-ins and unused links')
  .addOption(resourceOption())
  .addOption(jsonOption())
  .addHelpText('after', examples('crema portal -r ce.example.org:8443', 'crema portal --sign-out'))
  .action(async ({ resource, json, signOut }: CommonOptions & { signOut?: boolean }) => {
    const client = await clientOf(resource);
    if (signOut) {
      const ended = await client.signOutOfPortal();
      return json ? printJson({ ended }) : note(`Sign-ins and unused links ended: ${ended}.`);
    }
    const link = await client.portalLink();
    if (json) return printJson(link);
    print(link.url);
    note(
      `Open it before ${formatTime(link.expiresAt)}. It works once, and whoever opens it acts as you until ${formatTime(link.signInExpiresAt)}.`,
    );
  });
