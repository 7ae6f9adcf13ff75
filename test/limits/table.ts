// Every limit on input. docs/limits.md is made of these rows, and the tests beside this try each at its value and just past it.
//
//   what, most, unit, past, key   the row in the manual; `most` is the default of a `key`
//   attempt(amount, rig)          gives ACCEPTED, or the refusal as text
//   refusal                       what that text must match
//   config, tried                 the row has a server of its own, on which the limit is `tried`
//   hasOwnClock                   that server's clock can be put forward
//   margin                        how near to the limit an attempt can aim, if not to the unit
//   isSlow                        it runs with the labs
//   takes(rig)                    for a time-out, in place of `attempt`: stays silent until the server hangs up
import { ADMINISTRATION } from './rows/admin.js';
import { COMMANDS } from './rows/commands.js';
import { CONNECTIONS } from './rows/connections.js';
import { CREDENTIALS } from './rows/credentials.js';
import { ARC_LANGUAGES, JDL } from './rows/descriptions.js';
import { ARC, CREAM } from './rows/faces.js';
import { LDAP } from './rows/ldap.js';
import { JOBS, REST } from './rows/rest.js';
import { SITE_FILES } from './rows/site-files.js';
import { SOFTWARE } from './rows/software.js';
import { WORKFLOWS } from './rows/workflows.js';

export const LIMITS = Object.entries({
  HTTPS: CONNECTIONS,
  Credentials: CREDENTIALS,
  REST,
  CREAM,
  ARC,
  Jobs: JOBS,
  JDL,
  Workflows: WORKFLOWS,
  'xRSL, ADL': ARC_LANGUAGES,
  Administration: ADMINISTRATION,
  LDAP,
  'Site files': SITE_FILES,
  Software: SOFTWARE,
  ...COMMANDS,
}).flatMap(([area, rows]) => rows.map((row) => ({ area, ...row })));
