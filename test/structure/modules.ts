// The imports and exports of every module, from their syntax alone: no type checker, so it takes seconds.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

interface Import {
  readonly from: string;
  /** `*` takes them all. */
  readonly names: readonly string[];
  /** It is loaded before its importer runs. Imports of types, and `import()`, are not. */
  readonly isEager: boolean;
}

interface Module {
  readonly imports: readonly Import[];
  readonly exports: readonly string[];
}

const fileOf = (importer: string, specifier: string) =>
  join(dirname(importer), specifier)
    .replace(/^dist\//, '')
    .replace(/\.[jt]sx?$/, '');

/** By path, with no extension. */
export function parseModules(texts: Readonly<Record<string, string>>): Map<string, Module> {
  return new Map(Object.entries(texts).map(([file, text]) => [fileOf('.', file), parseModule(file, text)]));
}

export const readModules = (): Map<string, Module> =>
  parseModules(Object.fromEntries(filesIn('.').map((file) => [file, readFileSync(file, 'utf8')])));

function filesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return /^(\.|node_modules$|dist$)/.test(entry.name) ? [] : filesIn(path);
    return entry.isFile() && /(?<!\.d)\.[jt]sx?$/.test(path) ? [path] : [];
  });
}

function parseModule(file: string, text: string): Module {
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest);
  const [imports, exports]: [Import[], string[]] = [[], []];
  const add = (specifier: ts.Node | undefined, names: readonly string[], isEager: boolean) => {
    if (specifier && ts.isStringLiteral(specifier) && specifier.text.startsWith('.'))
      imports.push({ from: fileOf(file, specifier.text), names, isEager });
  };
  const originals = (list: readonly (ts.ImportSpecifier | ts.ExportSpecifier)[]) =>
    list.map(({ propertyName, name }) => (propertyName ?? name).text);
  // What a module takes of an `import()` is some word of its text.
  const words = () => text.match(/\w+/g) ?? [];

  function visit(node: ts.Node): void {
    if (ts.isImportDeclaration(node)) {
      const bindings = node.importClause?.namedBindings;
      const names = !bindings ? [] : ts.isNamedImports(bindings) ? originals(bindings.elements) : ['*'];
      add(node.moduleSpecifier, names, node.importClause?.phaseModifier !== ts.SyntaxKind.TypeKeyword);
    } else if (ts.isExportDeclaration(node)) {
      const list = node.exportClause && ts.isNamedExports(node.exportClause) && node.exportClause.elements;
      add(node.moduleSpecifier, list ? originals(list) : ['*'], !node.isTypeOnly);
      if (list) exports.push(...list.map(({ name }) => name.text));
    } else if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) {
      add(node.arguments[0], words(), false);
    } else if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) {
      add(node.argument.literal, words(), false);
    } else if (isExported(node)) {
      const declared = ts.isVariableStatement(node) ? node.declarationList.declarations : [node];
      exports.push(...declared.flatMap(namesOf));
    }
    ts.forEachChild(node, visit);
  }
  visit(source);
  return { imports, exports };
}

function isExported(node: ts.Node): boolean {
  const kinds = (ts.canHaveModifiers(node) && ts.getModifiers(node)?.map(({ kind }) => kind)) || [];
  return kinds.includes(ts.SyntaxKind.ExportKeyword) && !kinds.includes(ts.SyntaxKind.DefaultKeyword);
}

function namesOf(declaration: ts.Node): string[] {
  const { name } = declaration as { name?: ts.BindingName };
  return !name ? [] : ts.isIdentifier(name) ? [name.text] : [...name.elements].flatMap(namesOf);
}

/** As `module: name`. */
export function unusedExports(modules: ReadonlyMap<string, Module>): string[] {
  const imports = [...modules.values()].flatMap((module) => module.imports);
  const used = new Set(imports.flatMap(({ from, names }) => names.map((name) => `${from}: ${name}`)));
  return [...modules]
    .filter(([file]) => !used.has(`${file}: *`))
    .flatMap(([file, { exports }]) => exports.map((name) => `${file}: ${name}`))
    .filter((entry) => !used.has(entry));
}

/** As `a -> b -> a`, of the imports that load a module. */
export function importCycles(modules: ReadonlyMap<string, Module>): string[] {
  const [cycles, done]: [string[], Set<string>] = [[], new Set()];
  function follow(file: string, path: readonly string[]): void {
    if (path.includes(file)) return void cycles.push([...path.slice(path.indexOf(file)), file].join(' -> '));
    if (done.has(file)) return;
    for (const { from, isEager } of modules.get(file)?.imports ?? [])
      if (isEager) follow(from, [...path, file]);
    done.add(file);
  }
  for (const file of modules.keys()) follow(file, []);
  return cycles;
}
