export const GRID = '/etc/grid-security';
export const PORT = 8443;

interface Choices {
  readonly site: string;
  readonly hostname: string;
  readonly lrms: string;
  readonly stateDir: string;
  readonly sandboxDir: string | undefined;
  /** The DN of the trial's user, if there is a trial. */
  readonly trialDn: string | undefined;
}

const quoted = (text: string) => JSON.stringify(text);

const GRID_FILES = `https: { listen: "0.0.0.0:${PORT}", cert: ${GRID}/hostcert.pem, key: ${GRID}/hostkey.pem }
trust: { certificates: ${GRID}/certificates, vomsdir: ${GRID}/vomsdir }
users: { gridMapfile: ${GRID}/grid-mapfile, admins: [] }`;

const trialFiles = (
  dn: string,
) => `# Delete the lines that name trial/, and the CE uses the host certificate, CAs and grid-mapfile of ${GRID}.
https: { listen: "0.0.0.0:${PORT}", cert: trial/host.pem, key: trial/host.key }
trust: { certificates: trial/certificates, vomsdir: trial/vomsdir }
users: { gridMapfile: trial/grid-mapfile, admins: [${quoted(dn)}] }`;

export function configuration({ site, hostname, lrms, stateDir, sandboxDir, trialDn }: Choices): string {
  // A folder that nobody has called shared is not, so the nodes fetch their files instead.
  const staging =
    sandboxDir === undefined && lrms !== 'local'
      ? '\n  sharedFileSystem: false # files travel over HTTPS, so the nodes need curl and a route to this host'
      : '';
  return `# Paths are relative to this file. docs/configuration.md has every key.
site:
  name: ${quoted(site)} # as in GOCDB
  hostname: ${quoted(hostname)} # as in the host certificate

stateDir: ${quoted(stateDir)} # on a local disk
${sandboxDir === undefined ? '# sandboxDir: /shared/crema' : `sandboxDir: ${quoted(sandboxDir)}`} # job folders, at the same path on every worker node; by default in stateDir

${trialDn === undefined ? GRID_FILES : trialFiles(trialDn)}

ldap: { listen: "0.0.0.0:2170" }

lrms:
  type: ${lrms} # queues and accelerators are discovered; Crema's conf/${lrms}.yaml shows more${staging}

# APEL refuses records that have no benchmark: set the score of one core before the first job.
# accounting: { benchmark: { type: HEPscore23, value: 15.5 } }
`;
}
