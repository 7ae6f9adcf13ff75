// What `crema/jdl` and `crema/client` export is a promise: a name may be added, and goes only with a major version.
import ts from 'typescript';
import { describe, expect, it } from 'vitest';

const PROMISED = {
  'jdl/index.ts': `formatDiagnostic parseJdl JdlError
    Diagnostic JobSpec ParsedJdl Position`,
  'client/index.ts': `Client discover CremaError TryLater UnsettledSubmission
    ClientOptions ConnectOptions DiscoverOptions ListFilter SubmitOptions UsageQuery
    Delegation DiscoveredQueue Discovery ErrorCode Forwarding PortalLink SandboxFile ServiceInfo
    JobDetails JobEvent JobNode JobState JobStatus UsageRecord UsageRecordPage UsageReport`,
};

const options = { module: ts.ModuleKind.NodeNext, noLib: true, types: [] };
const host = ts.createCompilerHost(options);
// Names and comments need no dependency's types.
const fileExists = (file) => !file.includes('node_modules') && host.fileExists(file);
const program = ts.createProgram(Object.keys(PROMISED), options, { ...host, fileExists });
const checker = program.getTypeChecker();

describe.each(Object.entries(PROMISED))('%s', (entry, names) => {
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));

  it('exports what it has promised, and no more', () => {
    expect(exported.map(({ name }) => name).sort()).toEqual(names.split(/\s+/).sort());
  });

  it('has a comment and an example for each', () => {
    const isDescribed = (symbol) =>
      symbol.getDocumentationComment(checker).length > 0 &&
      symbol.getJsDocTags(checker).some(({ name }) => name === 'example');
    const bare = exported.filter((symbol) => !isDescribed(checker.getAliasedSymbol(symbol)));
    expect(bare.map(({ name }) => name)).toEqual([]);
  });
});
